"""Broad kinds of thing, for graphs whose labels do not say what their nodes are."""

import re
from collections.abc import Sequence
from typing import NamedTuple


class Kind(NamedTuple):
    """Nouns that ask for the kind, and invented or everyday names of it for an encoder to compare with."""

    nouns: tuple[str, ...]
    names: tuple[str, ...] = ()


KINDS = {
    "person": Kind(
        ("person", "people", "user", "employee", "customer", "member", "人", "人物"),
        ("Alan Pruitt, Maria Delgado, Kenji Morita, Sarah Whitlock, Omar Nasser, Ingrid Holm, Luca Ferrante",),
    ),
    "place": Kind(
        ("place", "city", "country", "town", "region", "地点", "城市"),
        (
            "Lisbon, Denver, Osaka, Leeds, Nairobi, Bavaria, Ohio, Lyon, Adelaide, Krakow",
            "Portugal, Kenya, Chile, Norway, Vietnam, Egypt, Austria, New Zealand",
        ),
    ),
    "organisation": Kind(
        ("organization", "company", "team", "school", "club", "组织", "公司"),
        (
            "Harlow Industries, Brenner GmbH, Northgate Bank, Acme Corp, Vantage Systems Ltd, Riverside FC",
            "University of Dunmore, St Alban College, Institute of Science, Ministry of Trade, Workers Union",
        ),
    ),
    "category": Kind(
        (),
        (
            "red, wooden, chemistry, fever, gardening, honesty, tennis, winter, poetry, carpenter",
            "Dutch, Korean, Swahili, Celtic, Buddhist, Nordic, Latin, Arab",
        ),
    ),
    "time": Kind(("year", "date", "time", "day", "时间", "日期")),
    "number": Kind(("number", "amount", "count", "数量")),
}

# Whether 1500 is a year or a price, only its name can say. It is a year unless the name is nearer the second words.
YEAR_WORDS = ("year", "date", "when", "began", "年份", "时间")
QUANTITY_WORDS = ("number", "amount", "size", "price", "数量", "价格")

_YEAR = r"(1\d|20)\d\d"
_SHAPES = {
    "year": re.compile(_YEAR),
    "time": re.compile(rf"{_YEAR}([-/年].*)?|\d{{1,2}}([/.]\d{{1,2}}[/.]\d{{2,4}}|月.*)"),
    "number": re.compile(r"[-+]?\d[\d,.]*\s?\S{0,4}"),
}


def shape_of(examples: Sequence[str]) -> str:
    """ "year", "time" or "number" if most of the examples look like one."""
    for name, shape in _SHAPES.items():
        if 2 * sum(shape.fullmatch(example) is not None for example in examples) > len(examples):
            return name
    return ""
