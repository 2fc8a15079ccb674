"""jev-graph config"""

import typer


def config(context: typer.Context) -> None:
    """Print the settings in effect, with secrets masked."""
    import yaml

    from jev_graph_app._config import load_config

    print(yaml.safe_dump(load_config(context.obj).model_dump(mode="json"), sort_keys=False, allow_unicode=True), end="")
