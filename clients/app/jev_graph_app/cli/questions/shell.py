"""The loop of the REPL: each line is a question, the number of an option, or a command that starts with a colon."""

import os
import readline
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import typer
from platformdirs import user_state_path

from explorer_service.walk.budget import Budget
from jev_graph import JevGraphError, MetricsSubscriber, Result
from jev_graph_app._config import Config
from jev_graph_app.cli.config import print_config
from jev_graph_app.cli.output import note
from jev_graph_app.cli.questions.asking import Asker
from jev_graph_app.cli.questions.doubts import numbered, picked
from jev_graph_app.cli.questions.exporting import Exporter
from jev_graph_app.cli.questions.teaching import teach_last
from service_runtime.language.spelling import unknown

_HISTORY_LINES = 1_000
_COMMANDS = {
    ":help": "this list",
    ":config": "the settings in effect",
    ":last": "the last result again",
    ":metrics": "rounds, actions, stop reasons, latency and scores so far",
    ":export": "[formats] write the last result; by default as json and html",
    ":teach": "[question] add the last answer's reading to the verified questions",
    ":quit": "leave, as Ctrl-D does; Ctrl-C only stops a run",
}


@contextmanager
def _history() -> Iterator[None]:
    """History is a comfort, so a folder that cannot be written is no error."""
    file = user_state_path("jev-graph") / "history"
    with suppress(OSError):
        readline.read_history_file(file)
    readline.set_history_length(_HISTORY_LINES)
    try:
        yield
    finally:
        with suppress(OSError):
            if sys.stdin.isatty():
                os.makedirs(file.parent, 0o700, exist_ok=True)
                readline.write_history_file(file)


@dataclass
class Shell:
    asker: Asker
    config: Config
    out: Path | None
    verified: Path | None = None

    def run(self) -> None:
        interactive = sys.stdin.isatty()
        if interactive:
            note("Ask a question, or type :help.")
        with _history():
            while True:
                try:
                    line = input("jev> " if interactive else "").strip()
                    if line in (":quit", ":q"):
                        return
                    if line:
                        self._obey(line)
                except EOFError:
                    return
                except KeyboardInterrupt:
                    note("")
                    if not interactive:
                        raise
                except JevGraphError as error:
                    note(f"Error: {error} ({error.reason})")
                except typer.BadParameter as error:
                    note(f"Error: {error.message}")

    def _obey(self, line: str) -> None:
        last = self.asker.last
        if line.startswith(":"):
            self._command(*line.partition(" ")[::2])
        elif line.isdecimal() and last and numbered(last):
            self.asker.choose(picked(last, line))
        else:
            self.asker.ask(line)

    def _command(self, name: str, rest: str) -> None:
        match name:
            case ":help":
                print(*(f"{command:9}{meaning}" for command, meaning in _COMMANDS.items()), sep="\n")
            case ":config":
                flags = {key: value for key, value in self.asker.request.items() if key in Budget.model_fields}
                exploration = self.config.exploration.model_copy(update=flags)
                print_config(self.config.model_copy(update={"exploration": exploration}))
            case ":last":
                self.asker.show(self._last())
            case ":metrics":
                watchers = (subscription.subscriber for subscription in self.asker.client.subscriptions)
                print(next(watcher for watcher in watchers if isinstance(watcher, MetricsSubscriber)))
            case ":export":
                Exporter.parse(rest or "json,html", self.out).write(self._last(), quiet=False)
            case ":teach":
                teach_last(self.asker, self.verified, rest.strip())
            case _:
                raise typer.BadParameter(unknown("command", name, _COMMANDS))

    def _last(self) -> Result:
        if self.asker.last is None:
            raise typer.BadParameter("there is no result yet: ask a question first")
        return self.asker.last
