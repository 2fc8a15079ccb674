"""What the encoder says that each word stands for."""

from explorer_service.reading.grammar import forms
from explorer_service.reading.grammar.actions import actions_of
from explorer_service.reading.grammar.forms import Form

# A word is one of these, or else stands for a unit. The shipped weights know both tables by position.
FILLER, NOT_HELD, CONSTANT = range(3)
CLASSES = 3
# Operations that a question may ask for, each with the keywords that carry it out.
OPERATIONS = {
    "negation": ("without", "except", "!=", "lacks", "missing", "false"),
    "count": ("count", "different", "links"),
    "total": ("sum",),
    "mean": ("mean", "mean per", "average"),
    "statistic": ("median", "median per", "percentile", "deviation"),
    "extreme": ("least", "greatest", "least per", "greatest per", "ascending", "descending"),
    "share": ("share", "percent", "ratio", "divide"),
    "contrast": ("difference", "growth", "subtract", *forms.SERIES),
    "comparison": (*forms.ORDERINGS, "between"),
    "series": (*forms.PERIODS, *forms.CYCLES),
    "path": forms.PATHS,
    "reach": ("repeat", "within"),
    "yes or no": ("yes or no",),
}


def operations_of(form: Form) -> list[bool]:
    keywords = {action for action in actions_of(form) if isinstance(action, str)}
    return [not keywords.isdisjoint(carriers) for carriers in OPERATIONS.values()]
