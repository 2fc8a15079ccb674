"""Finds the forms that say what a query says. Running them tells which holds."""

import traceback
from collections.abc import Iterator

from explorer_service.reading.grammar.compiling.parts import Json
from explorer_service.reading.grammar.forms import Form, UnsayableError
from training.data.lifting.setting import Setting
from training.data.lifting.tables import lift

_MOST_WAYS = 8


def forms_for(query: Json, setting: Setting) -> Iterator[Form]:
    """The likeliest first, and then each that takes one choice otherwise. Raises UnsayableError if there is none."""
    failure, found, waiting = None, list[Form](), [dict[str, int]()]
    for taken in waiting:
        setting.taken, setting.offered = taken, {}
        try:
            if (form := lift(query, setting)) not in found:
                found.append(form)
                yield form
        except UnsayableError as error:
            failure = failure or error
        # Public labels come in more shapes than are worth knowing.
        except (LookupError, TypeError, AttributeError, AssertionError, StopIteration) as error:
            where = traceback.extract_tb(error.__traceback__)[-1]
            failure = failure or UnsayableError(f"a shape that {where.name} does not know (line {where.lineno})")
        others = ({name: way} for name, ways in setting.offered.items() for way in range(1, ways))
        waiting += [each for each in others if each not in waiting][: _MOST_WAYS - len(waiting)]
    if failure and not found:
        raise failure
