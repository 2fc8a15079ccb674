"""The statements that read a database's rows as nodes, edges and a query's table."""
