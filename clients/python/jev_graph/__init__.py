"""The Python client of jev-graph. The generated stubs are in `jev_graph.v1`."""

from jev_graph._client import AsyncClient, Client
from jev_graph._errors import (
    DeadlineExceededError,
    FailedPreconditionError,
    InvalidArgumentError,
    JevGraphError,
    NotFoundError,
    PermissionDeniedError,
    ResourceExhaustedError,
    UnauthenticatedError,
    UnavailableError,
)
from jev_graph._findings import Answer, Cut, Doubt, Option, Path, Reading, Span, Stats, VisitedNode
from jev_graph._model import Edge, Node, Seed, Step, Value
from jev_graph._recording import JsonlRecorder
from jev_graph._request import ExploreOptions, FilterOptions
from jev_graph._result import Result
from jev_graph._shared.channels import Tls
from jev_graph._steering import Offer, Pause
from jev_graph._subscribers import ConsoleSubscriber, MetricsSubscriber, TraceNode, TraceSubscriber
from jev_graph._subscription import Subscriber, Subscription
from jev_graph._table import NodeCell, Proof, Table
from jev_graph.v1.event_pb2 import Event

__all__ = [
    "Answer",
    "AsyncClient",
    "Client",
    "ConsoleSubscriber",
    "Cut",
    "DeadlineExceededError",
    "Doubt",
    "Edge",
    "Event",
    "ExploreOptions",
    "FailedPreconditionError",
    "FilterOptions",
    "InvalidArgumentError",
    "JevGraphError",
    "JsonlRecorder",
    "MetricsSubscriber",
    "Node",
    "NodeCell",
    "NotFoundError",
    "Offer",
    "Option",
    "Path",
    "Pause",
    "PermissionDeniedError",
    "Proof",
    "Reading",
    "ResourceExhaustedError",
    "Result",
    "Seed",
    "Span",
    "Stats",
    "Step",
    "Subscriber",
    "Subscription",
    "Table",
    "Tls",
    "TraceNode",
    "TraceSubscriber",
    "UnauthenticatedError",
    "UnavailableError",
    "Value",
    "VisitedNode",
]
