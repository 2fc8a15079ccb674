"""Drafts a workflow from a procedure's layout, with no model."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, pairwise

from explorer_service.workflows.writing.sections import NUMBERED, Section, sections
from jev_graph._shared.workflow import BUILT_IN_NODES, END, USER
from jev_graph.workflow import Node, Workflow
from service_runtime.language.text import words

_MOST_TASKS, _NAME_CHARACTERS, _TITLE_CHARACTERS = 98, 48, 120
_JUMP = re.compile(r"\b(step|path|stage|part|section) (\d+(?:\.\d+)*)", re.IGNORECASE)
_IF = re.compile(r"(?:^|[.,;:] )(?:if|when|once) (.+?)(?:[,:]|\. | then |$)", re.IGNORECASE)
_ASKED = "The assistant has asked the user something, and needs the answer."
_DONE = "The user's request has been dealt with or turned down, and they want nothing else."
_OTHER = "The user asks for something that belongs to another part of the procedure."
_NEXT = "This step is done, and the matter is not yet settled."


def _number(section: Section) -> tuple[str, str] | None:
    found = NUMBERED.fullmatch(section.title)
    return ((found[1] or "").lower(), found[2]) if found else None


def _subject(section: Section) -> str:
    found = NUMBERED.fullmatch(section.title)
    return ((found and found[3]) or section.title)[:_TITLE_CHARACTERS].rstrip(".:")


def _wish(section: Section) -> str:
    subject = _subject(section)
    acts = replace(section, title=subject).acts
    return (
        f"The user wants to {subject[0].lower()}{subject[1:]}." if acts else f"The user's request is about {subject}."
    )


def _jumps(section: Section) -> Iterator[tuple[tuple[str, str], str]]:
    """Each step that the text refers to, with the conditions that the line stands under."""
    under: list[tuple[int, str]] = []
    for line in section.lines[1:]:
        text = " ".join(re.sub(r"[*_`]", "", line).strip(" -+").split())
        # A list item stands under the line before it, though neither is indented.
        listed = bool(re.match(r"\s*(?:[-+*] |\d+\.)", line))
        depth = len(line) - len(line.lstrip()) + listed
        under = [each for each in under if each[0] < depth] if text else under
        jump = _JUMP.search(text)
        if condition := _IF.search(text[: jump.start()] if jump else text):
            under.append((depth, condition[1].strip(" ,.")))
        if jump:
            yield (jump[1].lower(), jump[2]), ", and ".join(said for _, said in under)
        # A finished sentence of prose holds nothing below it.
        if condition and not listed and not text.endswith(":"):
            under.pop()


class _Draft:
    def __init__(self, root: Section, base: Workflow) -> None:
        self._taken = {*BUILT_IN_NODES, *base.reserved_names, base.fallback}
        self.shared = [root.text, *(part.whole_text for part in root.parts if not part.is_task)]
        self._tasks = [part for part in root.parts if part.is_task]
        self._triage = self._name("triage")
        self._own: dict[int, Node] = {}
        self._sections: list[Section] = []
        # Whatever is past the limit of nodes stays inside the section above it.
        level = self._tasks[:_MOST_TASKS]
        self.shared += (part.whole_text for part in self._tasks[_MOST_TASKS:])
        while level and len(self._sections) + len(level) <= _MOST_TASKS:
            self._sections += level
            level = [part for section in level for part in section.parts if part.is_task]
        for section in (each for each in root.all() if any(each is own for own in self._sections)):
            numbered = _number(section)
            name = self._name(" ".join((*(numbered if numbered and numbered[0] else ()), _subject(section))))
            self._own[id(section)] = Node(name, duty=f"{_subject(section)}.")

    def _name(self, title: str) -> str:
        base = "_".join(words(title)) or "part"
        if len(base) > _NAME_CHARACTERS:
            base = base[:_NAME_CHARACTERS].rsplit("_", 1)[0]
        name = next(name for n in count(1) if (name := base + f"_{n}" * (n > 1)) not in self._taken)
        self._taken.add(name)
        return name

    def _entries(self, parts: Sequence[Section]) -> dict[str, str]:
        """Steps are entered at the first, and anything else by what the user wants."""
        parts = [part for part in parts if id(part) in self._own]
        steps = [part for part in parts if (_number(part) or ("",))[0] in ("step", "stage")]
        routes = {self._own[id(part)].name: _wish(part) for part in parts if not any(part is step for step in steps)}
        for step, following in pairwise(steps):
            self._own[id(step)].routes[self._own[id(following)].name] = _NEXT
        return ({self._own[id(steps[0])].name: "Its steps have not been begun."} if steps else {}) | routes

    def nodes(self) -> list[Node]:
        entries = self._entries(self._tasks)
        by_number = {number: self._own[id(each)].name for each in self._sections if (number := _number(each))}
        for section in self._sections:
            node = self._own[id(section)]
            inner = (part.whole_text for part in section.parts if id(part) not in self._own)
            node.instruction = "\n\n".join([section.text, *inner])
            node.routes |= self._entries(section.parts)
            conditions: dict[str, list[str]] = {}
            for number, condition in _jumps(section):
                target = by_number.get(number) or by_number.get(("", number[1]))
                if target and target != node.name and condition:
                    conditions.setdefault(target, []).append(condition)
                elif target and target != node.name:
                    node.routes.setdefault(target, f"The step calls for {' '.join(number)}, which has not been done.")
            for target, said in conditions.items():
                text = "; or ".join(dict.fromkeys(said))
                node.routes[target] = f"{text[0].upper()}{text[1:]}." + f" Or: {_NEXT}" * (
                    node.routes.get(target) == _NEXT
                )
        several = len(entries) > 1
        for node in self._own.values():
            node.routes |= {USER: _ASKED, **({self._triage: _OTHER} if several else {}), END: _DONE}
        routes = {**entries, USER: "The user has not said what they need.", END: "The user wants nothing more."}
        triage = Node(self._triage, "connect", "Find out which part of the procedure applies.", routes=routes)
        return [triage] * several + list(self._own.values())


def outline(sop: str, base: Workflow) -> Workflow:
    root = sections(sop)
    if not root.parts:
        root = Section("", 0, parts=[Section("Follow the procedure", 1, root.lines)])
    draft = _Draft(root, base)
    nodes = draft.nodes()
    if base.fallback not in (END, USER):
        said = "Tell the user that you cannot help with this."
        nodes.append(
            Node(
                base.fallback,
                duty="Takes over when no route applies.",
                instruction=said,
                routes={END: "The user has been told."},
            )
        )
    shared = "\n\n".join(filter(None, [*draft.shared, base.global_instruction]))
    return replace(base, entry_point=nodes[0].name, global_instruction=shared, nodes=nodes)
