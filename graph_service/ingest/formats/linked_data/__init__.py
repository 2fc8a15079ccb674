"""RDF in each of its notations, and OWL."""
