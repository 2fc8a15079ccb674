"""Labels, keys and constants as English."""

import json
import re
from collections.abc import Sequence

_WORD_BREAK = re.compile(r"[\s_-]+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_IRI_PREFIX = re.compile(r"^\w+://.*[/#](?=.)")
_PLURALS = {"person": "people", "child": "children", "man": "men", "woman": "women", "movie": "movies"}
_SINGULARS = {plural: singular for singular, plural in _PLURALS.items()}
_UNCOUNTED = frozenset("aircraft data equipment media news series software species staff".split())
_PEOPLE = frozenset(
    """actor artist athlete author child client coach customer director doctor driver employee friend man manager
    member officer owner patient person pilot player professor singer student teacher user woman worker writer
    """.split()
)
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()


def words(name: str) -> list[str]:
    """WORKS_AT, worksAt and http://example.org/works-at all give "works" and "at"."""
    return [word.lower() for word in _WORD_BREAK.split(_IRI_PREFIX.sub("", name)) if word]


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}" if len(items) > 1 else "".join(items)


def ends_in_s(word: str) -> bool:
    """As a plural or a verb does, and "address" or "status" does not."""
    return len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "sis", "alias"))


def with_s(word: str) -> str:
    if re.search("[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "z", "ch", "sh")) or word in ("go", "do") else "s")


def without_s(word: str) -> str:
    if word.endswith("ies") and len(word) > len("ties"):
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "xes", "ches", "shes", "oes", "tuses", "puses", "buses")) else word[:-1]


def singular(label: str) -> str:
    """A table is often named in the plural."""
    *before, last = words(label) or [quoted(label)]
    if last not in _UNCOUNTED:
        last = _SINGULARS.get(last) or (without_s(last) if ends_in_s(last) else last)
    return " ".join([*before, last])


def plural(noun: str) -> str:
    before, space, last = noun.rpartition(" ")
    if last in _UNCOUNTED or not re.search("[a-z]$", last):
        return noun
    return before + space + (_PLURALS.get(last) or with_s(last.removesuffix("is") if last.endswith("sis") else last))


def is_person(noun: str) -> bool:
    return noun.rpartition(" ")[2] in _PEOPLE


def with_article(noun: str) -> str:
    return f"{'an' if re.match('[aeio]|u(?!ni|s[ae]|ti)|hour', noun) else 'a'} {noun}"


def ordinal(number: int) -> str:
    if number <= len(_ORDINALS):
        return _ORDINALS[number - 1]
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"
