"""Tables whose rows are nodes, edges or triples."""
