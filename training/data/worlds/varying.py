"""Asks a written question again with another name or value: one that the world has, or one that it lacks."""

import random
import re
from collections.abc import Iterator, Sequence

from faker import Faker

from training.data.worlds.rows import Rows
from training.data.worlds.spec import Asked, Spec

_SWAPPED, _STRANGE, _LOWER_CASE, _MISSPELT = 0.3, 0.16, 0.3, 0.12
_TITLED, _TITLES = 0.12, ("Mr", "Mr.", "Ms", "Ms.", "Mrs", "Mrs.", "Miss", "Dr", "Dr.", "Prof.", "Professor")
_FAKERS = {"en": Faker("en_US"), "zh": Faker("zh_CN")}
_STRANGERS = {"country": "country", "city": "city", "town": "city", "first": "first_name", "last": "last_name"}


def varied(written: Asked, spec: Spec, rows: Rows, chance: random.Random) -> Iterator[Asked]:
    values = sorted(
        {value for value in re.findall(r"'([^'%]{2,})'", written.labels[0]) if _is_typed(value, written.marked)}
    )
    if not values or written.labels[1:]:
        return
    value = chance.choice(values)
    columns = (([row[name] for row in own], name) for own in rows.tables.values() for name in own[0])
    siblings, name = next(((own, name) for own, name in columns if value in own), ([], ""))
    others = sorted({each for each in siblings if isinstance(each, str) and each != value and "'" not in each})
    if others and chance.random() < _SWAPPED:
        other = chance.choice(others)
        typed = other.lower() if chance.random() < _LOWER_CASE else other
        typed = f"[{_misspelt(typed, chance)}|={other}]" if chance.random() < _MISSPELT else typed
        yield _with(written, value, typed, other)
    if _is_known_by_surname(value, name, others, spec) and chance.random() < _TITLED:
        yield _with(written, value, f"{chance.choice(_TITLES)} [{value.split()[-1]}|={value}]", value)
    if siblings and not value.islower() and chance.random() < _STRANGE:
        stranger = _stranger(value, name, chance)
        if stranger not in siblings and "'" not in stranger:
            yield _with(written, value, stranger.lower() if chance.random() < _LOWER_CASE / 2 else stranger, stranger)


def _is_known_by_surname(value: str, column: str, others: Sequence[str], spec: Spec) -> bool:
    columns = (table.columns[column] for table in spec.tables.values() if column in table.columns)
    is_person = value.isascii() and len(value.split()) == 2 and all(each.values.endswith("person") for each in columns)
    return is_person and bool(others) and not any(value.split()[-1] in each for each in others)


def _is_typed(value: str, marked: str) -> bool:
    unmarked = re.sub(r"\[[^\]]*\]", "[]", marked)
    return (
        marked.count(value) == 1 == len(re.findall(rf"(?<![a-zA-Z0-9]){re.escape(value)}(?![a-zA-Z0-9])", unmarked))
        and not value[0].isdigit()
    )


def _with(written: Asked, value: str, typed: str, other: str) -> Asked:
    return written._replace(
        marked=written.marked.replace(value, typed), labels=[written.labels[0].replace(f"'{value}'", f"'{other}'")]
    )


def _misspelt(text: str, chance: random.Random) -> str:
    places = [at for at in range(2, len(text) - 2) if text[at - 2 : at + 3].isalpha() and text.isascii()]
    at = chance.choice(places) if places else len(text)
    return text[:at] + chance.choice((text[at : at + 2][::-1], text[at + 1 : at + 2])) + text[at + 2 :]


def _stranger(value: str, column: str, chance: random.Random) -> str:
    """It often shares a word with the real one."""
    faker = _FAKERS["en" if value.isascii() else "zh"]
    faker.seed_instance(chance.random())
    if generator := next((method for word, method in _STRANGERS.items() if word in column.lower()), None):
        return str(getattr(faker, generator)())
    if not value.isascii():
        return str(faker.name() if len(value) <= len("王小明") else faker.company_prefix() + value[-2:])
    words = value.split()
    fresh = [faker.first_name(), *(faker.last_name() for _ in words[1:])] if words[1:] else [faker.last_name()]
    kept = chance.randrange(len(words)) if words[1:] and chance.random() < 0.5 else None
    return " ".join(
        word if place == kept else other for place, (word, other) in enumerate(zip(words, fresh, strict=True))
    )
