"""Everything that one run was asked to do."""

import uuid
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated

from pydantic import Field

from explorer_service.walk.budget import Budget
from explorer_service.walk.deciding.decision import Decider, Thresholds
from explorer_service.walk.deciding.steering import Helm
from explorer_service.walk.inquiry import Reader
from jev_graph import Reading
from jev_graph.v1 import model_pb2
from service_runtime.settings import Positive, Seconds

MOST_CHOICES = 8


class ExplorationSettings(Budget):
    """A run's default budget, and the shape of its walk."""

    max_seeds: Annotated[int, Field(ge=1, le=100)] = 8
    group_cap: Positive = 400
    stall_rounds: Positive = 2
    pause_seconds: Seconds = 600
    samples: Annotated[int, Field(ge=0, le=20)] = 3


@dataclass(frozen=True)
class Plan:
    """`last_resort` ranks the last hop when no time or budget is left for `decider`, and must not block.

    With a `helm`, the run pauses for a person. With a `reader`, the question is read, and declined below
    `min_confidence`. One with no reading is declined below `least_walked`, or if it searches passages, below
    `least_searched`. A decider that `needs_seeds` is not asked about a question that names no node. The question may
    follow on from `previous`. `now` is local time in `time_zone`.
    """

    question: str
    decider: Decider
    last_resort: Decider
    settings: ExplorationSettings
    decider_name: str = ""
    thresholds: Thresholds | None = None
    graph_name: str = ""
    seed_ids: tuple[str, ...] = ()
    filter: model_pb2.Filter = field(default_factory=model_pb2.Filter)
    helm: Helm | None = None
    reader: Reader | None = None
    min_confidence: float = 0.0
    least_walked: float = 0.0
    least_searched: float = 0.0
    needs_seeds: bool = False
    previous: Reading | None = None
    choices: tuple[str, ...] = ()
    now: datetime = field(default_factory=datetime.now)
    time_zone: str = ""
    explain: bool = False
    run_id: str = field(default_factory=lambda: uuid.uuid4().hex)
