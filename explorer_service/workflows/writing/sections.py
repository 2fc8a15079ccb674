"""A procedure's sections, from its headings or else its numbered steps, and which of them describe a task."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from service_runtime.language.text import words

_MARKED = re.compile(r" {0,3}(#{1,6})\s+(.*?)[\s#]*")
_UNDERLINE = re.compile(r" {0,3}(=|-)\1{2,}\s*")
_BOLD = re.compile(r"\*\*([^*]{1,80}?)\*\*\s*")
_STEP = re.compile(r"(?:step\s+)?\d{1,3}[.):、]\s*\S.*", re.IGNORECASE)
NUMBERED = re.compile(r"(?:(step|path|stage|part|section)\s+)?(\d+(?:\.\d+)*)[.):、]?\s*(.*)", re.IGNORECASE)
VERBS = frozenset(
    """accept activate add adjust answer apply approve arrange ask assess assign authenticate book call cancel change
    check choose claim classify close collect complete confirm connect contact create deactivate decide delete deliver
    determine diagnose disable dispute do enable enrol escalate exchange explain file find fix follow get give greet
    handle identify inspect install issue look make modify move notify obtain offer open pay place process record refund
    register reject remove renew repair replace report request reschedule reserve reset resolve restart return review
    run say schedule send set ship submit take tell test thank track transfer troubleshoot try turn unlock update
    upgrade use verify""".split()
)
_REFERENCE = frozenset(
    """about appendix background basic basics contacts definitions general generic glossary introduction notes overview
    principles purpose reference references rules scope summary terminology tone 简介 概述""".split()
)
_DIRECTIVE = re.compile(
    r"\b(?:must|should|needs? to|can only|only if|do not|never|always|if)\b|[请需须应]|如果", re.IGNORECASE
)


@dataclass
class Section:
    title: str
    level: int
    lines: list[str] = field(default_factory=list)
    parts: list["Section"] = field(default_factory=list)

    def all(self) -> Iterator["Section"]:
        yield self
        yield from (each for part in self.parts for each in part.all())

    @property
    def text(self) -> str:
        """Its own lines, with its heading."""
        return "\n".join(self.lines).strip()

    @property
    def whole_text(self) -> str:
        return "\n\n".join(filter(None, (each.text for each in self.all())))

    @property
    def acts(self) -> bool:
        """Whether its title starts with a verb, and is more than that word, which may be a noun."""
        said = words(self.title)
        return len(said) > 1 and said[0] in VERBS

    @property
    def is_task(self) -> bool:
        numbered = NUMBERED.fullmatch(self.title)
        if self.acts or (numbered and numbered[1]):
            return True
        if not _REFERENCE.isdisjoint([*words(self.title), self.title]):
            return False
        body = [line for line in self.lines[1:] if line.strip()] or self.lines
        openings = (next((word for word in words(line) if not word.isdigit()), "") for line in body)
        return (
            any(word in VERBS for word in openings)
            or any(map(_DIRECTIVE.search, body))
            or any(p.is_task for p in self.parts)
        )


def _heading(lines: list[str], number: int, style: str) -> tuple[str, int] | None:
    line, following = lines[number], lines[number + 1] if number + 1 < len(lines) else ""
    alone = not number or not lines[number - 1].strip()
    if style == "marked" and (found := _MARKED.fullmatch(line)):
        return found[2].strip("*_ "), len(found[1])
    if style == "marked" and alone and line.strip() and (found := _UNDERLINE.fullmatch(following)):
        return line.strip(), 1 if found[1] == "=" else 2
    if style == "plain" and alone and 0 < len(line.strip()) <= 60:
        bold = _BOLD.fullmatch(line)
        unpunctuated = line[0].isalnum() and not line.rstrip().endswith(tuple(".!?,;。！？，"))
        return (bold[1] if bold else line).strip().rstrip(":："), 2 if bold or unpunctuated else 0
    if style == "steps" and _STEP.fullmatch(line):
        return line if line[0].isalpha() else f"Step {line}", 2
    return None


def _read(lines: list[str], style: str) -> Section:
    open_sections, fenced = [Section("", 0)], False
    for number, line in enumerate(lines):
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        title, level = (None if fenced else _heading(lines, number, style)) or ("", 0)
        if level:
            while open_sections[-1].level >= level:
                open_sections.pop()
            open_sections[-1].parts.append(section := Section(title, level))
            open_sections.append(section)
        open_sections[-1].lines.append(line)
    root = open_sections[0]
    # One heading over all the rest is the document's title.
    while len(root.parts) == 1:
        (only,) = root.parts
        root = Section(only.title, only.level, [*root.lines, *only.lines], only.parts)
    return root


def sections(sop: str) -> Section:
    lines = [line.rstrip() for line in re.split(r"\r\n|[\r\n]", sop.removeprefix("\ufeff"))]
    readings = (_read(lines, style) for style in ("marked", "plain", "steps"))
    return next((root for root in readings if any(part.is_task for part in root.parts)), Section("", 0, lines))
