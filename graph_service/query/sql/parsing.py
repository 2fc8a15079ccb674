"""Parses the text, with each function left as it was written: what one means depends on the dialect."""

from functools import cache
from itertools import accumulate
from typing import Any

from sqlglot import Dialect, TokenType, exp
from sqlglot.errors import ParseError, SqlglotError

from graph_service.query.sql.values import invalid, unsupported
from service_runtime.language.spelling import quote, unknown
from service_runtime.serving.limits import check_limit

DIALECTS = "sqlite", "duckdb", "postgres", "mysql", "trino"
_OTHER_NAMES = {"postgresql": "postgres", "mariadb": "mysql"}
_MOST_BYTES, _MOST_BRACKETS = 256 << 10, 32
_STARTS = TokenType.SELECT, TokenType.WITH, TokenType.L_PAREN, TokenType.FROM
# These have keywords among their arguments.
_OWN_SYNTAX = "CAST", "TRY_CAST", "EXTRACT", "SUBSTRING", "POSITION", "TRIM"


def dialect_of(asked: str, database: str) -> str:
    """DuckDB's is the default, since its division, its order and its text are most like a query's."""
    name = (asked or database).lower()
    if (name := _OTHER_NAMES.get(name, name)) not in DIALECTS and asked:
        raise invalid(unknown("dialect", asked, DIALECTS))
    return name if name in DIALECTS else "duckdb"


@cache
def _parser(dialect: str) -> Any:
    base = Dialect.get_or_raise(dialect).parser_class
    own = {name: parse for name, parse in base.FUNCTION_PARSERS.items() if name in _OWN_SYNTAX}
    return type("Parser", (base,), {"FUNCTIONS": {}, "FUNCTION_PARSERS": own})


def parse(text: str, dialect: str) -> exp.Expr:
    check_limit("bytes of SQL", len(text.encode(errors="replace")), _MOST_BYTES)
    language, text = Dialect.get_or_raise(dialect), text.removeprefix("\ufeff")
    try:
        tokens = language.tokenize(text)
    except SqlglotError:
        raise invalid("the SQL does not parse: a quote or a comment is not closed") from None
    while tokens and tokens[-1].token_type == TokenType.SEMICOLON:
        tokens.pop()
    if not tokens:
        raise invalid("the SQL is empty")
    if tokens[0].token_type not in _STARTS:
        raise unsupported(f"{quote(tokens[0].text)}, since only a SELECT is run")
    if any(token.token_type == TokenType.SEMICOLON for token in tokens):
        raise unsupported("more than one statement")
    depths = accumulate(
        (each.token_type == TokenType.L_PAREN) - (each.token_type == TokenType.R_PAREN) for each in tokens
    )
    check_limit("levels of brackets", max(depths), _MOST_BRACKETS)
    try:
        (statement,) = _parser(dialect)(dialect=language).parse(tokens, text)
    except ParseError as error:
        at = error.errors[0] if error.errors else {}
        where = f" at line {at['line']}, near {quote(at['highlight'] or '')}" if at.get("line") else ""
        raise invalid(f"the SQL does not parse as {dialect}{where}") from None
    except RecursionError:
        raise
    except Exception:  # sqlglot has errors of every kind for text that is nearly SQL
        raise invalid(f"the SQL does not parse as {dialect}") from None
    if not isinstance(statement, exp.Query):
        raise unsupported("a statement other than SELECT")
    return statement
