"""The explorer service. Its public API is what a decider of your own needs."""

from explorer_service.walk.branch import Branch
from explorer_service.walk.deciding.assembly import assemble
from explorer_service.walk.deciding.decision import Context, Decider, Decision, Expansion, Scores, Target, Thresholds
from explorer_service.walk.graph import Group

__all__ = [
    "Branch",
    "Context",
    "Decider",
    "Decision",
    "Expansion",
    "Group",
    "Scores",
    "Target",
    "Thresholds",
    "assemble",
]
