"""The options of an exploration, and the request that carries them."""

import math
from collections.abc import Sequence
from typing import Any, TypedDict

from jev_graph._errors import InvalidArgumentError
from jev_graph.v1 import event_pb2, explorer_pb2, model_pb2

# The server ends the walk on its own time budget; the RPC outlasts that so the result still arrives.
_DEADLINE_SLACK_SECONDS = 10.0
_LONGEST_RUN_SECONDS = 300.0
_BUDGET = frozenset(event_pb2.Budget.DESCRIPTOR.fields_by_name)
_FILTER = frozenset(model_pb2.Filter.DESCRIPTOR.fields_by_name)


class ExploreOptions(TypedDict, total=False):
    """The fields of ExploreRequest, flattened. What is left out takes the server's default."""

    seed_ids: Sequence[str]
    profile: str
    probe_score: float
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


def build_request(question: str, graph: str, decider: str, options: ExploreOptions) -> explorer_pb2.ExploreRequest:
    if unknown := sorted(set(options) - set(ExploreOptions.__annotations__)):
        raise TypeError(f"unknown option {unknown[0]!r}")
    request = explorer_pb2.ExploreRequest()
    fields: dict[str, Any] = {"question": question, "graph": graph, "decider": decider, **options}
    for name, value in fields.items():
        message = request.budget if name in _BUDGET else request.filter if name in _FILTER else request
        if isinstance(value, str) and message.DESCRIPTOR.fields_by_name[name].is_repeated:
            raise InvalidArgumentError("INVALID_REQUEST", f"{name} takes a list of strings, not one string")
        try:
            message.MergeFrom(type(message)(**{name: value}))  # type: ignore[arg-type]
        except (TypeError, ValueError) as error:
            raise InvalidArgumentError("INVALID_REQUEST", f"{name} is not valid: {error}") from None
    return request


def rpc_timeout(request: explorer_pb2.ExploreRequest) -> float:
    asked = request.budget.timeout_seconds
    return (
        min(asked, 86_400) if math.isfinite(asked) and asked > 0 else _LONGEST_RUN_SECONDS
    ) + _DEADLINE_SLACK_SECONDS
