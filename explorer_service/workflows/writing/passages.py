"""An SOP's passages, and which of them a workflow does not carry."""

import re
import unicodedata
from collections.abc import Sequence

from jev_graph.workflow import Workflow
from jev_graph.workflow.v1.service_pb2 import Passage

_HEADING = re.compile(r"\s*#{1,6}\s")
_ITEM = re.compile(r"\s*(?:[-*+•]\s|[(（]?\d{1,3}(?:[.)]\s|[、）])|\|)")
_ENDINGS = tuple(".!?:;。！？：；")
# Signs that change what a rule says, beside letters and digits.
_MEANING = re.compile(r"[^\W_]+|[<>=≤≥%]|(?<=\d)[.,](?=\d)")


def passages(sop: str) -> list[Passage]:
    """Each heading, list item and table row; and prose, up to a blank line or a line that ends a sentence."""
    found: list[tuple[int, list[str]]] = []
    is_open = False
    for number, line in enumerate(re.split(r"\r\n|[\r\n]", sop.removeprefix("\ufeff")), 1):
        line = line.rstrip()
        if is_open and line and not (_HEADING.match(line) or _ITEM.match(line)):
            found[-1][1].append(line)
        elif line:
            found.append((number, [line]))
        is_open = bool(line) and not (_HEADING.match(line) or line.endswith(_ENDINGS))
    return [Passage(line=number, text="\n".join(lines)) for number, lines in found]


def _words(text: str) -> str:
    return f" {' '.join(_MEANING.findall(unicodedata.normalize('NFKC', text).casefold()))} "


def uncovered(sop: Sequence[Passage], workflow: Workflow) -> list[Passage]:
    carried = "|".join(map(_words, [workflow.global_instruction, *(node.instruction for node in workflow.nodes)]))
    return [passage for passage in sop if not _HEADING.match(passage.text) and not _is_in(passage.text, carried)]


def _is_in(text: str, carried: str) -> bool:
    bullet = _ITEM.match(text)
    words = _words(text[bullet.end() if bullet else 0 :])
    return words.isspace() or words in carried
