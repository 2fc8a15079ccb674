"""Asks the person at the terminal what a paused run should do."""

import re
import select
import sys
import time
from dataclasses import replace
from typing import Any

from jev_graph import Offer, Pause
from jev_graph._shared.client import Reply
from jev_graph._shared.terminal import counted, escaped, shown
from jev_graph_app.cli.options import When
from jev_graph_app.cli.output import note

_SHOWN = 12
_HELP = """\
Enter or c   continue as decided
s            stop here
1 3          follow exactly these steps
1:2,4        follow step 1 from its nodes 2 and 4 only
n 1          list the nodes of step 1
r 2          answer with reading 2
a            list all steps"""
_CHOICE = re.compile(r"(\d{1,9})(?::(\d{1,9}(?:,\d{1,9})*))?", re.ASCII)


def steering_options(pause: When | None, yes: bool, watched: bool) -> dict[str, Any]:
    """Unless told otherwise, a run pauses on doubt if someone is watching its rounds at a terminal."""
    if pause is None:
        pause = When.doubt if watched and not yes and sys.stdin.isatty() and sys.stderr.isatty() else When.never
    if pause == When.never:
        return {}
    return {"steer": _agree if yes else ask, "pause_on": "doubt" if pause == When.doubt else "every_round"}


def _agree(pause: Pause) -> Reply:
    return "continue"


def ask(pause: Pause) -> Reply:
    give_up = time.monotonic() + pause.seconds
    note(f"Paused in round {pause.round}" + (f": {pause.doubt}." if pause.doubt else "."))
    for number, reading in enumerate(pause.readings, 1):
        note(f"{f'r {number}':>5}. {reading.score:.2f}  {escaped(reading.text)}")
    _list_offers(pause, max(_SHOWN, sum(offer.chosen for offer in pause.offers)))
    plan = "follow *" if any(offer.chosen for offer in pause.offers) else "finish"
    while True:
        print(f"Enter to {plan}, s to stop, step numbers to edit, ? for help: ", end="", file=sys.stderr, flush=True)
        if sys.stdin.isatty() and not select.select([sys.stdin], [], [], max(give_up - time.monotonic(), 0))[0]:
            note("")
            return "stop"
        if not sys.stdin.isatty():
            note("")
        try:
            if reply := _obey(pause, sys.stdin.readline().lower().split()):
                return reply
        except ValueError as error:
            note(str(error))


def _obey(pause: Pause, words: list[str]) -> Reply | None:
    match words:
        case [] | ["c" | "continue" | "y" | "yes"]:
            return "continue"
        case ["s" | "stop" | "n" | "no"]:
            return "stop"
        case ["?" | "h" | "help"]:
            print(_HELP, file=sys.stderr)
        case ["a"]:
            _list_offers(pause, len(pause.offers))
        case ["r", place]:
            readings = {str(number): reading for number, reading in enumerate(pause.readings, 1)}
            if place not in readings:
                raise ValueError(f"{shown(place)} is not one of the {counted(len(readings), 'reading')}.")
            return readings[place]
        case ["n", step]:
            offer = _choice(pause, step)
            for number, (node_id, name) in enumerate(offer.nodes.items(), 1):
                note(f"{'*' if node_id in offer.node_ids else ' '}{number:4}. {shown(name)}")
        case _:
            offers = [_choice(pause, word.rstrip(",")) for word in words]
            if len({(offer.branch, offer.step) for offer in offers}) < len(offers):
                raise ValueError("Give each step once.")
            return offers
    return None


def _list_offers(pause: Pause, most: int) -> None:
    for number, offer in enumerate(pause.offers[:most], 1):
        score = "    " if offer.score is None else f"{offer.score:.2f}"
        size = f"{counted(offer.edge_count, 'edge')} from {counted(len(offer.nodes), 'node')}"
        note(
            f"{'*' if offer.chosen else ' '}{number:4}. {score}  {shown(offer.route)} {shown(str(offer.step))} ({size})"
        )
    if len(pause.offers) > most:
        note(f"       and {len(pause.offers) - most} more: a lists all")


def _choice(pause: Pause, word: str) -> Offer:
    match = _CHOICE.fullmatch(word)
    if not match or not 1 <= int(match[1]) <= len(pause.offers):
        raise ValueError(f"{shown(word)} is not a step from 1 to {len(pause.offers)}.")
    offer = pause.offers[int(match[1]) - 1]
    if not match[2]:
        return offer
    ids, numbers = list(offer.nodes), [*map(int, match[2].split(","))]
    if not all(1 <= number <= len(ids) for number in numbers):
        raise ValueError(f"Step {match[1]} has nodes from 1 to {len(ids)}.")
    return replace(offer, node_ids=[ids[number - 1] for number in numbers])
