"""GraphML, GEXF and GML, whose nodes and edges are bags of attributes."""
