"""A SQL database, read where it is: a row is a node, and a foreign key an edge."""
