"""Names for a form's actions, which outlast the catalog that they were chosen from."""

from explorer_service.reading.catalog import Field, Hop, Kind, Metric, Relation
from explorer_service.reading.grammar.choosing import Action
from explorer_service.reading.linking.literals import Literal


def name_of(action: Action) -> str:
    match action:
        case Hop():
            return f"({action.start.name}) {action.step} ({action.end.name})"
        case Field() | Metric():
            return f"{name_of(action.holder)}.{action.name}" + "()" * isinstance(action, Metric)
        case Kind():
            return f"({action.name})"
        case Relation():
            return f"[{action.name}]"
        case Literal():
            return f"'{action.text}'"
    return action if isinstance(action, str) else "word"
