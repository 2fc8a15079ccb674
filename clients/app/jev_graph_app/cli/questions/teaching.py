"""Adds a result's reading to a file of verified questions."""

from collections.abc import Sequence
from pathlib import Path

import typer
from google.protobuf.json_format import MessageToDict

from explorer_service.answering.trials import uncut
from explorer_service.api.planning import local_now
from graph_service.definitions.formats.files import read_files
from graph_service.definitions.formats.verified import add_verified, start_verified
from jev_graph import Reading
from jev_graph_app.cli.output import note
from jev_graph_app.cli.questions.asking import Asker


def file_to_teach(verified: Path | None, definitions: Sequence[Path]) -> Path | None:
    """The one that was named, which is created if absent. Or else the last, since its entries win."""
    if verified:
        start_verified(verified)
        return verified
    return next((path for path in reversed(definitions) if not read_files([str(path)]).models), None)


def add_reading(path: Path, question: str, reading: Reading, now: str, time_zone: str) -> None:
    moment = local_now(now, time_zone).isoformat(timespec="seconds")
    add_verified(path, question, query=MessageToDict(uncut(reading.query)), now=moment)
    note(f"Added to {path}.")


def teach_last(asker: Asker, path: Path | None, question: str) -> None:
    """The REPL's last answer, as the answer to `question`, or else to the one that was typed."""
    last, request = asker.last, asker.request
    if not path:
        raise typer.BadParameter("there is no file to add to: start the REPL with --verified FILE")
    if not (last and last.context):
        raise typer.BadParameter("there is no answer to teach: ask a question, and pick an option if it is in doubt")
    if not question and asker.leans_on_previous():
        raise typer.BadParameter("that was a follow-up, so say the whole question: :teach QUESTION")
    try:
        add_reading(path, question or last.question, last.context, request.get("now", ""), request.get("time_zone", ""))
    except OSError as error:
        raise typer.BadParameter(f"{path} cannot be written: {error.strerror}") from None
