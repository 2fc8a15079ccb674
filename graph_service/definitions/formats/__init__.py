"""The two kinds of file: Ossie models, and verified questions."""
