"""A question with what is known of its answer, as the sources of training give it."""

from dataclasses import dataclass

from explorer_service.reading.forms import Form
from explorer_service.reading.linking import Linked


@dataclass
class Quiz:
    """With no `form`, none is known to give the rows. With no `rows`, those of the form are right.

    With `lacking`, it asks for something that the graph has no way to hold.
    """

    linked: Linked
    form: Form | None
    rows: list[list[object]] | None = None
    lacking: bool = False
