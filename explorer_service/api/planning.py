"""Checks a request against the server's limits, and makes it a plan."""

import math
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from explorer_service.deciders.registry import Deciders
from explorer_service.settings import ExplorerConfig
from explorer_service.walk.budget import Budget
from explorer_service.walk.plan import MOST_CHOICES, Plan
from jev_graph import InvalidArgumentError, Reading
from jev_graph.v1.explorer_pb2 import ExploreRequest
from service_runtime.language.spelling import quote
from service_runtime.serving.limits import PART_BYTES, check_limit

_MOST_SEED_IDS = 100


def usable_seconds(seconds_left: float | None) -> float:
    """Nothing can be sent after an RPC's deadline, and gRPC overstates the time left by up to 3%."""
    return math.inf if seconds_left is None else max(seconds_left * 0.95 - 0.1, seconds_left / 2)


def local_now(now: str, time_zone: str) -> datetime:
    """The moment, or else the clock's, as a clock in that zone shows it."""
    try:
        zone = ZoneInfo(time_zone) if time_zone else UTC
    except (KeyError, ValueError, OSError):
        raise InvalidArgumentError(
            "INVALID_REQUEST", f"{quote(time_zone)} is no time zone, such as Europe/Oslo"
        ) from None
    try:
        moment = datetime.fromisoformat(now) if now else datetime.now(zone)
        return moment.astimezone(zone).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        raise InvalidArgumentError("INVALID_REQUEST", "now is a moment such as 2025-06-15T12:00:00") from None


def make_plan(request: ExploreRequest, config: ExplorerConfig, deciders: Deciders, at_most: float) -> Plan:
    check_limit("max_question_bytes", len(request.question.encode()), config.limits.max_question_bytes)
    check_limit("seed_ids", len(request.seed_ids), _MOST_SEED_IDS)
    check_limit("choices", len(request.choices), MOST_CHOICES)
    check_limit("request_bytes", request.ByteSize(), PART_BYTES)
    if not request.question.strip():
        raise InvalidArgumentError("EMPTY_QUESTION", "the question is empty")
    budget = {}
    for name in Budget.model_fields:
        limit = getattr(config.limits, name)
        budget[name] = min(getattr(config.exploration, name), limit)
        if request.budget.HasField(name):  # type: ignore[arg-type]
            budget[name] = getattr(request.budget, name)
            if not budget[name] > 0:
                raise InvalidArgumentError("INVALID_REQUEST", f"{name} must be more than 0")
            check_limit(name, budget[name], limit)
    budget["timeout_seconds"] = min(budget["timeout_seconds"], at_most)
    choice = deciders.choose(
        request.decider, request.profile, request.probe_score if request.HasField("probe_score") else None
    )
    if not choice.reads_samples:
        budget["samples"] = 0
    asked = request.HasField("min_confidence")
    if not 0 <= request.min_confidence <= 1:
        raise InvalidArgumentError("INVALID_REQUEST", "min_confidence is from 0 to 1")
    last = request.previous
    if not 0 <= last.score <= 1:
        raise InvalidArgumentError("INVALID_REQUEST", "the score of the previous reading is from 0 to 1")
    least = least_walked = request.min_confidence
    if choice.reads and not asked:
        least = config.reader.least(calibrated=choice.name != "jev")
        least_walked = config.reader.least(calibrated=False)
    return Plan(
        question=request.question,
        decider=choice.decider,
        last_resort=deciders.last_resort,
        settings=config.exploration.model_copy(update=budget),
        decider_name=choice.name,
        thresholds=choice.thresholds,
        graph_name=request.graph,
        seed_ids=tuple(dict.fromkeys(request.seed_ids)),
        filter=request.filter,
        reader=deciders.reader_for(request.profile) if asked or choice.reads else None,
        min_confidence=least,
        least_walked=least_walked,
        # The local walk's scores compare its answers with each other, so no default threshold suits them.
        least_searched=least if asked or choice.name == "jev" else 0.0,
        needs_seeds=choice.own,
        previous=Reading(last.text, last.query, last.score or 1.0, last.trace) if last.HasField("query") else None,
        choices=tuple(dict.fromkeys(request.choices)),
        now=local_now(request.now, request.time_zone),
        time_zone=request.time_zone,
        explain=request.explain,
    )
