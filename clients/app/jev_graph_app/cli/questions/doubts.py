"""A result's doubts at the terminal: their options by number, and the person's pick."""

import shlex
import sys
from collections.abc import Iterator, Sequence

import typer

from jev_graph import Option, Result
from jev_graph._shared.terminal import escaped, shown
from jev_graph_app.cli.output import note


def numbered(result: Result) -> dict[str, Option]:
    """The numbers run on from one doubt to the next, so that a number alone is a pick."""
    options = (option for doubt in result.doubts for option in doubt.options)
    return {str(number): option for number, option in enumerate(options, 1)}


def _flag(choice: str) -> str:
    return f"--choose {shlex.quote(escaped(choice))}"


def doubt_lines(result: Result, chosen: Sequence[str] | None) -> Iterator[str]:
    """`chosen` are the choices that led to the result. With None, there is no command line to add a flag to."""
    number = 0
    for doubt in result.doubts:
        yield f'What is meant by "{shown(doubt.text)}"?'
        for option in doubt.options:
            number += 1
            yield f"{number:3}. {escaped(option.text)}" + ("" if chosen is None else f"  [{_flag(option.id)}]")
    if number and chosen is None:
        yield "Type a number to pick one, or ask something else."
    elif number:
        earlier = f", after {' '.join(map(_flag, chosen))}" if chosen else ""
        yield f"To pick one, ask again with its --choose{earlier}."


def picked(result: Result, typed: str) -> Option:
    options = numbered(result)
    if typed not in options:
        raise typer.BadParameter(f"{shown(typed)} is not an option from 1 to {len(options)}")
    return options[typed]


def ask_which(result: Result) -> Option | None:
    """None if there is nothing to pick, or the person picks nothing."""
    while numbered(result):
        print("Or type its number here (Enter for none): ", end="", file=sys.stderr, flush=True)
        if not (typed := sys.stdin.readline().strip()):
            break
        try:
            return picked(result, typed)
        except typer.BadParameter as error:
            note(f"{error.message}.")
    return None
