"""Whether the walk's answer accounts for every word of a question that could not be read."""

from collections.abc import Mapping, Sequence

from rapidfuzz import fuzz, process

from explorer_service.walk.deciding.decision import Target
from explorer_service.walk.result.ranking import Verdict
from explorer_service.walk.walk import Walk
from service_runtime.language.text import identifier_words

# Words that differ only in their endings are this alike.
_SAME_WORD = 70


def accounts_for(words: Sequence[str], walk: Walk, verdicts: Mapping[Target, Verdict]) -> bool:
    """Each word must be one of the best path's: of its relation types, its labels or its property."""
    if not verdicts:
        return False
    target = max(verdicts, key=lambda each: verdicts[each].score)
    branch = walk.branches[target.branch]
    labels = {label for part in branch.lineage() for node_id in part.reached for label in walk.nodes[node_id].labels}
    names = (*labels, *(step.type for step in branch.steps), target.property)
    own = [word for name in names for word in identifier_words(name)]
    return all(process.extractOne(word, own, scorer=fuzz.ratio, score_cutoff=_SAME_WORD) for word in words)
