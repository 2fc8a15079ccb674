"""Names that read well: for a relation, for a row's kind, and which columns name a row."""

import re
from collections.abc import Callable, Sequence

from graph_service.stores.sql.inference.names import column_name
from graph_service.stores.sql.inference.roles import is_role
from graph_service.stores.sql.schema.tables import ForeignKey, Table
from service_runtime.language.text import identifier_words

_KEY_WORDS = ("id", "key", "fk", "ref", "code", "no", "num", "number", "uuid", "guid")
_LONGEST_SHORTENING = 4
# In a table this narrow, a description is what a code stands for.
_LOOKUP_COLUMNS = 3
_FIRST = "first", "given", "fore", "f"
_LAST = "last", "family", "sur", "l"
_WHOLE_NAMES = "name", "fullname", "displayname", "名称", "姓名", "名字"
_TITLES = "title", "label", "subject", "headline", "username", "login", "标题"
_CODES = "code", "abbreviation", "abbrev", "acronym", "alias", "nickname", "sku", "symbol"
# The first that fits.
_PLURALS = [
    (re.compile(f"{ending}$"), replacement)
    for ending, replacement in (
        ("(series|species|news|ss|us|is|ics)", r"\1"),
        ("people", "person"),
        ("children", "child"),
        ("(movie|cookie|calorie|^tie|^pie)s", r"\1"),
        ("ies", "y"),
        ("(ss|x|z|sh|[^a]ch|[eo]ach|status|campus|^bus)es", r"\1"),
        ("(?<=..)s", ""),
    )
]
_TEXT = "text", "caseless", "other", "any"


def _singular(word: str) -> str:
    for ending, replacement in _PLURALS:
        if ending.search(word):
            return ending.sub(replacement, word)
    return word


def noun(table: Table) -> str:
    """ "order detail" for OrderDetails."""
    words = identifier_words(table.name) or [table.name]
    return " ".join([*words[:-1], _singular(words[-1])])


def relation_name(key: ForeignKey, child: Table, parent: Table) -> str:
    """`customer_id` is "customer", and `reports_to` stays that."""
    kind = noun(parent).replace(" ", "_")
    stems = [_without_key_word(column) for column in key.columns]
    if len(stems) > 1:
        # billing_country and billing_city, which refer to country and city, are "billing" and what they refer to.
        roles = {
            tuple(identifier_words(own))[: -len(identifier_words(to))]
            for own, to in zip(key.columns, key.referred, strict=True)
        }
        role = roles.pop() if len(roles) == 1 else ()
        return kind if not role or "_".join(role) == kind else "_".join([*role, kind])
    letters = "".join(identifier_words(stems[0]))
    short = letters.removesuffix("id")
    # cid and StuID say no more than the table's name, and read worse.
    shortens = len(short) <= _LONGEST_SHORTENING and re.match(".*?".join(map(re.escape, short)), kind) and short != kind
    # dept_name, which refers to a dept_name, and a museum's museum_id, which refers to an attraction, name no role.
    repeats = stems[0].casefold() == key.referred[0].casefold() or letters == noun(child).replace(" ", "")
    return kind if not letters or shortens or (repeats and child is not parent) or letters in _KEY_WORDS else stems[0]


def _without_key_word(column: str) -> str:
    words = identifier_words(column)
    if len(words) > 1 and words[0] in ("id", "fk"):
        column, words = column[len(words[0]) :].lstrip("_ -"), words[1:]
    if len(words) > 2 and words[-1].isdigit() and column.endswith(words[-1]):
        return f"{_without_key_word(column[: -len(words[-1])].rstrip('_ -'))}_{words[-1]}"
    if len(words) > 1 and words[-1] in _KEY_WORDS and column.lower().endswith(words[-1]):
        return column[: -len(words[-1])].rstrip("_ -")
    return column


def name_columns(table: Table, shown: Sequence[str], mostly_distinct: Callable[[str], bool]) -> tuple[str, ...]:
    """One column, a first and a last name, or none."""
    linking = {column for key in table.foreign_keys for column in key.columns} - set(table.key)
    texts = [name for name in shown if table.columns[name].type in _TEXT and name not in linking]
    plain = {"".join(identifier_words(name)): name for name in reversed(texts)}
    words = noun(table).split()
    owners = "", "".join(words), words[-1]
    for wanted in (owner + whole for owner in owners for whole in _WHOLE_NAMES):
        if wanted in plain:
            return (plain[wanted],)
    if pair := _person(plain, owners):
        return pair
    headings = [owner + title for owner in owners for title in _TITLES]
    titles = [plain[heading] for heading in (*headings, *owners[1:]) if heading in plain]
    others = [name for name in texts if _may_name(name)]
    if len(shown) <= _LOOKUP_COLUMNS:
        others += [name for name in texts if identifier_words(name)[-1:] in (["description"], ["desc"])]
    named_key = [name for name in table.key if len(table.key) == 1 and name in others]
    # An order's ship_name repeats, and names something else.
    chosen = next(filter(mostly_distinct, dict.fromkeys([*titles, *named_key, *others])), None)
    return (chosen,) if chosen else _person(plain, None)


def _may_name(column: str) -> bool:
    """Not if it is someone else's name, such as the manager's."""
    stem = re.sub(r"(?i)[_ ]?(name|title)$", "", column)
    return stem != column and stem.lower() != "nick" and not is_role(column_name(stem or column))


def _person(plain: dict[str, str], owners: Sequence[str] | None) -> tuple[str, ...]:
    """Two columns with one prefix, which is one of `owners` if they are given."""
    for spelling, column in plain.items():
        for first in _FIRST:
            owner = spelling.removesuffix(f"{first}name")
            if owner != spelling and (owners is None or owner in owners):
                for last in (plain[f"{owner}{last}name"] for last in _LAST if f"{owner}{last}name" in plain):
                    return column, last
    return ()


def alias_columns(table: Table, shown: Sequence[str]) -> tuple[str, ...]:
    """A row is also called by its code, and by a key that is text."""
    linking = {column for key in table.foreign_keys for column in key.columns}
    owners = "", "".join(noun(table).split())
    codes = {owner + code for owner in owners for code in _CODES}
    return tuple(
        name
        for name in shown
        if table.columns[name].type in _TEXT
        and name not in linking
        and ((name,) == table.key or "".join(identifier_words(name)) in codes)
    )
