"""The options of a call, and the request that carries them."""

import math
from collections.abc import Awaitable, Callable, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, TypedDict

from google.protobuf.message import DecodeError, EncodeError

from jev_graph._errors import InvalidArgumentError
from jev_graph._findings import Reading
from jev_graph._steering import Pause, Reply
from jev_graph.v1 import event_pb2, explorer_pb2, model_pb2

# The server ends the walk on its own time budget; the RPC outlasts that so the result still arrives.
_DEADLINE_SLACK_SECONDS = 10.0
_LONGEST_RUN_SECONDS = 300.0
_BUDGET = frozenset(event_pb2.Budget.DESCRIPTOR.fields_by_name)
_STEERING = frozenset({"steer", "pause_on", "pause_seconds"})
_FILTER = frozenset(model_pb2.Filter.DESCRIPTOR.fields_by_name)


class WalkOptions(TypedDict, total=False):
    """The fields of ExploreRequest but `now`, flattened. What is left out takes the server's default.

    `steer` is called at each pause, and may be a coroutine function for an AsyncClient. `previous` is the last
    result's `reading`, from which the question may follow on. `choices` are the ids of options of its doubts.
    """

    seed_ids: Sequence[str]
    previous: Reading | None
    choices: Sequence[str]
    time_zone: str
    explain: bool
    profile: str
    probe_score: float
    min_confidence: float
    max_rows: int
    max_nodes: int
    max_visited: int
    max_depth: int
    max_rounds: int
    timeout_seconds: float
    max_model_requests: int
    max_input_tokens: int
    relations: Sequence[str]
    exclude_relations: Sequence[str]
    labels: Sequence[str]
    exclude_labels: Sequence[str]
    scopes: Sequence[model_pb2.Scope]
    tenant: str
    answer_labels: Sequence[str]
    steer: Callable[[Pause], Reply | Awaitable[Reply]]
    pause_on: Literal["every_round", "doubt", "unsure"]
    pause_seconds: float


class ExploreOptions(WalkOptions, total=False):
    """What a question may be asked with. `now` is the moment that "last month" counts from."""

    now: str | datetime


class FilterOptions(TypedDict, total=False):
    """The part of a graph that a query or a schema sees: the fields of Filter."""

    relations: Sequence[str]
    exclude_relations: Sequence[str]
    labels: Sequence[str]
    exclude_labels: Sequence[str]
    scopes: Sequence[model_pb2.Scope]
    tenant: str


def _check_names(options: Mapping[str, object], known: type) -> None:
    if unknown := sorted(set(options) - set(known.__annotations__)):
        raise TypeError(f"unknown option {unknown[0]!r}")


def set_field(message: Any, name: str, value: object) -> None:
    if isinstance(value, str) and not isinstance(getattr(message, name), str | int | float):
        raise InvalidArgumentError("INVALID_REQUEST", f"{name} takes a list of strings, not one string")
    if name == "tenant" and not isinstance(value, str):
        # Protobuf would take None for no tenant named, which is every tenant.
        raise InvalidArgumentError("INVALID_REQUEST", "tenant takes a tenant's key, as a string")
    try:
        message.MergeFrom(type(message)(**{name: value}))
    except (TypeError, ValueError) as error:
        raise InvalidArgumentError("INVALID_REQUEST", f"{name} is not valid: {error}") from None
    except (DecodeError, EncodeError):
        raise InvalidArgumentError("INVALID_REQUEST", f"{name} is nested too deeply") from None


def build_filter(options: FilterOptions) -> model_pb2.Filter | None:
    _check_names(options, FilterOptions)
    wanted = model_pb2.Filter()
    for name, value in options.items():
        set_field(wanted, name, value)
    return wanted if wanted.ListFields() else None


def build_request(question: str, graph: str, decider: str, options: WalkOptions) -> explorer_pb2.ExploreRequest:
    _check_names(options, ExploreOptions)
    request = explorer_pb2.ExploreRequest()
    fields: dict[str, Any] = {"question": question, "graph": graph, "decider": decider, **options}
    for name, value in fields.items():
        if name in _STEERING:
            continue
        if isinstance(value, Reading):
            value = event_pb2.Reading(text=value.text, query=value.query, score=value.score, trace=value.trace)
        value = value.isoformat() if isinstance(value, datetime) else value
        message = request.budget if name in _BUDGET else request.filter if name in _FILTER else request
        set_field(message, name, value)
    return request


def steer_start(request: explorer_pb2.ExploreRequest, options: ExploreOptions) -> explorer_pb2.SteerRequest | None:
    """The first message of Steer, or None if the run is not to be steered."""
    if "steer" not in options:
        if _STEERING & options.keys():
            raise InvalidArgumentError("INVALID_REQUEST", "pause_on and pause_seconds need steer")
        return None
    pause_on = options.get("pause_on", "every_round")
    if pause_on not in ("every_round", "doubt", "unsure"):
        raise InvalidArgumentError("INVALID_REQUEST", 'pause_on is "every_round", "doubt" or "unsure"')
    when = explorer_pb2.PauseOn.Value(f"PAUSE_ON_{pause_on.upper()}")
    start = explorer_pb2.SteerStart(request=request, pause_on=when, pause_seconds=options.get("pause_seconds"))
    return explorer_pb2.SteerRequest(start=start)


def rpc_timeout(request: explorer_pb2.ExploreRequest) -> float:
    asked = request.budget.timeout_seconds
    return (
        min(asked, 86_400) if math.isfinite(asked) and asked > 0 else _LONGEST_RUN_SECONDS
    ) + _DEADLINE_SLACK_SECONDS
