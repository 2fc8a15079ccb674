from jev_graph_app.cli import main

main()
