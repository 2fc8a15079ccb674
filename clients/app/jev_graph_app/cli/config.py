"""jev-graph config"""

from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from jev_graph_app._config import Config


def config(context: typer.Context) -> None:
    """Print the settings in effect, with secrets masked."""
    from jev_graph_app._config import load_config

    print_config(load_config(context.obj))


def print_config(settings: "Config") -> None:
    import yaml

    print(yaml.safe_dump(settings.model_dump(mode="json"), sort_keys=False, allow_unicode=True), end="")
