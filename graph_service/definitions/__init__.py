"""A team's own words for a graph: metrics, computed fields, filters, synonyms and verified questions.

The files are read in `formats`. `opening` gives a database the models' keys, and `compiling` makes `formulas` of the
rest. A caller's `view` of those does the `expanding` of each query into plain parts, which are then checked and
filtered like any others. `serving` keeps all this for one graph.
"""
