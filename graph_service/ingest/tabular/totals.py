"""Finds the rows that only add up other rows. A label alone does not decide it, since a firm may be called Total."""

import math
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, TypeAlias

from graph_service.ingest.tabular.grids import Row
from graph_service.ingest.workbooks import UNSAVED

_WORDS = (
    r"(?:(?:grand|sub|sous)[- ]?)?tota(?:ls?|le|al)|sum|(?:zwischen|gesamt)?summe|gesamt(?:ergebnis)?|ergebnis|result"
    r"|итого|всего"
)
_LABEL = re.compile(rf"\b(?:{_WORDS})\b|[合总小總][计計]|汇总", re.IGNORECASE)
_ONLY_A_TOTAL = re.compile(r"(grand|sub|sous)[- ]?totals?|(zwischen|gesamt)summe|[合总小總][计計]", re.IGNORECASE)
# With other words, these are more often part of a name.
_EVERYDAY = re.compile(r"\b(sum|result|ergebnis)\b", re.IGNORECASE)
_AVERAGE = re.compile(r"average|mean|avg", re.IGNORECASE)
# What each of the words above holds, in lower case. Looking for these is many times faster.
_HINTS = "tota sum gesamt ergebnis result итого всего 计 計 汇总 average mean avg".split()
_PUNCTUATION = " :-–()*"
# A total may be of the rows since any of so many earlier ones, as a region's is after those of its towns.
_NESTED = 50
# Each figure may have been rounded, as a share of the total.
_TOLERANCE = 1e-3

Amount: TypeAlias = Callable[[Any], float | None]


def may_have_totals(columns: Sequence[Sequence[Any]], is_text: Sequence[bool]) -> bool:
    """Whether some rows are worth a closer look."""
    texts = [cells for cells, wanted in zip(columns, is_text, strict=True) if wanted]
    if texts and "" in texts[0] and not all(map(any, zip(*texts, strict=True))):
        return True
    words = "\n".join(cell for cells in columns for cell in set(cells) if isinstance(cell, str)).lower()
    return any(hint in words for hint in _HINTS)


@dataclass(frozen=True)
class _Sums:
    """Of each column, over some rows."""

    rows: int
    amounts: Sequence[float]

    def plus(self, other: "_Sums", sign: int = 1) -> "_Sums":
        amounts = [own + sign * theirs for own, theirs in zip(self.amounts, other.amounts, strict=True)]
        return _Sums(self.rows + sign * other.rows, amounts)


@dataclass(frozen=True)
class _Suspect:
    """`before` is of the rows above it that are no suspects. It `is_bare` if it lacks text that other rows have."""

    number: int
    label: str
    amounts: Sequence[float | None]
    before: _Sums
    is_sure: bool
    is_bare: bool

    def adds_up(self, part: _Sums) -> bool:
        """Where it has other text, or no label, one figure that fits may be chance."""
        divisor = part.rows if _AVERAGE.fullmatch(self.label) else 1
        if part.rows < (1 if self.label and self.is_bare else 2):
            return False
        fits = [
            math.isclose(own, total / divisor, rel_tol=_TOLERANCE)
            for own, total in zip(self.amounts, part.amounts, strict=True)
            if own
        ]
        return any(fits) and ((self.is_bare and bool(self.label)) or 2 * sum(fits) > len(fits))


@dataclass(frozen=True)
class Totals:
    """Row numbers. Those in `doubtful` are labelled as totals, but of nothing that could be found."""

    rows: frozenset[int] = frozenset()
    doubtful: frozenset[int] = frozenset()


def find_totals(rows: Iterable[tuple[int, Row]], amounts: Sequence[Amount | None]) -> Totals:
    """`amounts` reads each column of figures, and has None for the others."""
    suspects, whole = _suspects(rows, amounts)
    nothing = _Sums(0, [0.0] * len(whole.amounts))
    fitting, cleared, starts = list[_Suspect](), nothing, deque[_Sums](maxlen=_NESTED)
    for suspect, end in zip(suspects, [*(each.before for each in suspects[1:]), whole], strict=False):
        reached = suspect.before.plus(cleared)
        parts = (reached.plus(start, -1) for start in (nothing, *reversed(starts)))
        # A total may also stand above its rows.
        below = [end.plus(suspect.before, -1), whole.plus(suspect.before, -1)] if suspect.label else []
        if suspect.is_sure or any(map(suspect.adds_up, chain(parts, below))):
            fitting.append(suspect)
            starts.append(reached)
        else:
            cleared = cleared.plus(_Sums(1, [amount or 0 for amount in suspect.amounts]))
    # Among many rows of one name, a few fit by chance.
    named, fits = (Counter(suspect.label for suspect in some) for some in (suspects, fitting))
    found = {each.number for each in fitting if each.is_sure or 2 * fits[each.label] > named[each.label]}
    doubtful = {suspect.number for suspect in suspects if _LABEL.fullmatch(suspect.label) and any(suspect.amounts)}
    return Totals(frozenset(found), frozenset(doubtful - found))


def _suspects(rows: Iterable[tuple[int, Row]], readers: Sequence[Amount | None]) -> tuple[list[_Suspect], _Sums]:
    """With the sums of all other rows."""
    figures = [(column, read) for column, read in enumerate(readers) if read]
    suspects, count, sums, above = list[_Suspect](), 0, [0.0] * len(figures), list[str]()
    for number, row in rows:
        amounts = [read(row[column]) for column, read in figures]
        counted = {column for (column, _), amount in zip(figures, amounts, strict=True) if amount is not None}
        texts = [str(cell) for column, cell in enumerate(row) if cell not in ("", UNSAVED) and column not in counted]
        label = next((text for text in texts if _LABEL.search(text) or _AVERAGE.fullmatch(text)), "")
        # Merged cells repeat a group's name beside its total.
        has_own_text = any(text != label and text not in above for text in texts)
        is_bare = not has_own_text and len(texts) < len(above)
        if _is_suspect(label, len(texts), is_bare):
            is_sure = _is_sure(label, above, is_bare) if label else UNSAVED in row
            before = _Sums(count, sums.copy())
            suspects.append(_Suspect(number, label.strip(_PUNCTUATION), amounts, before, is_sure, is_bare))
        else:
            count, above = count + 1, texts
            sums = [total + (amount or 0) for total, amount in zip(sums, amounts, strict=True)]
    return suspects, _Sums(count, sums)


def _is_suspect(label: str, texts: int, is_bare: bool) -> bool:
    """ "Total Recall" and "Average" are ordinary values in a row that has as much text as any."""
    if not label:
        return is_bare and not texts
    return is_bare or (texts == 1 and not _EVERYDAY.search(label)) or bool(_LABEL.fullmatch(label.strip(_PUNCTUATION)))


def _is_sure(label: str, above: Sequence[str], is_bare: bool) -> bool:
    """Whether it is a total whatever its figures, which may be averages or out of date."""
    rest = _LABEL.sub("", label).strip(_PUNCTUATION).removeprefix("for ")
    if rest == label:
        return False
    return bool(_ONLY_A_TOTAL.fullmatch(label.strip(_PUNCTUATION))) or (is_bare and (not rest or rest in above))
