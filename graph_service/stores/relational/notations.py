"""Numbers and dates in a notation other than the database's own, as SQL."""

import sqlalchemy as sa
from sqlalchemy import func

from graph_service.query.tree import Typed
from graph_service.query.values import CALENDAR_SECONDS, COUNTS, MARK_SWAPS, SERIAL_1970
from graph_service.stores.relational.dialects import Dialect, Sql, arithmetic, raw


def of_text(text: Sql, read: Typed, dialect: Dialect) -> Sql | None:
    """What the text spells. None if the dialect cannot tell."""
    if read.notation in COUNTS:
        number = dialect.read_text(text, "number", "iso")
        return None if number is None else of_count(number, read, dialect)
    if read.notation == "decimal_comma":
        for old, new in MARK_SWAPS:
            text = func.replace(text, dialect.constant(old), dialect.constant(new)) if dialect.holds(old) else text
        return dialect.read_text(text, "number", "iso")
    if read.zone:
        return dialect.read_zoned(text, read.notation, read.zone)
    return dialect.read_text(text, read.kind, read.notation)


def of_count(number: Sql, read: Typed, dialect: Dialect) -> Sql | None:
    """The date that so many seconds or days stand for. As `values.read_count`."""
    real, in_a_second = dialect.real(number), COUNTS[read.notation]
    if read.notation == "serial_date":
        days = arithmetic(real, "-", raw(str(SERIAL_1970)))
        seconds = arithmetic(arithmetic(days, "*", raw("86400")), "+", raw("0.5"))
    else:
        seconds = real if in_a_second == 1 else arithmetic(real, "/", raw(str(in_a_second)))
    first, last = (raw(str(bound)) for bound in CALENDAR_SECONDS)
    is_date = sa.and_(number != raw("0"), seconds.between(first, last))
    return dialect.since_1970(sa.case((is_date, dialect.floor(seconds))), read.zone)
