"""A statement as text that runs as it is, with its values written in."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.sql.compiler import SQLCompiler

from graph_service.stores.relational.statement import Statement


def headed(statement: Statement, headings: Sequence[str] | None) -> Any:
    """With just the table's columns, under their headings. With no headings, whether it has a row."""
    if headings is None:
        return sa.select(sa.case((statement.sql.exists(), sa.true()), else_=sa.false()).label("answer"))
    labels: dict[str, Any] = {}
    for heading, term in zip(headings, statement.terms, strict=False):
        for column in term.columns:
            name = stem = heading.replace("\0", "")[:50].strip() or "column"
            while name.casefold() in labels:
                name = f"{stem} {len(labels) + 1}" if name == stem else f"{name}_"
            labels[name.casefold()] = column.label(sa.quoted_name(name, True))
    return statement.sql.with_only_columns(*labels.values())


def written(sql: Any, dialect: sa.Dialect, compiler: type[SQLCompiler] | None = None) -> str:
    """`dialect` has named parameters, and so doubles no percent sign."""

    class Literal(compiler or dialect.statement_compiler):  # type: ignore[misc]
        def render_literal_value(self, value: Any, type_: Any) -> str:
            if isinstance(value, float):
                # With an exponent it is a double, and not a decimal.
                return repr(value) if "e" in repr(value) else f"{value!r}e0"
            return str(super().render_literal_value(value, sa.literal(value).type))

    return "\n".join(map(str.rstrip, str(Literal(dialect, sql, compile_kwargs={"literal_binds": True})).split(" \n")))


def portable(own: str, plain: str | None, run: Callable[[str], Iterable[Any]]) -> str | None:
    """The `plain` statement, if it gives the same rows. SQLite's own client lacks the functions that we add."""
    if plain and (plain == own or Counter(run(plain)) == Counter(run(own))):
        return plain
    return None if re.search(r"\bjev_\w+\(", own) else own
