"""One trace across both services. Without OpenTelemetry, its id still travels with calls and stands in the logs."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from typing import TYPE_CHECKING, Literal

from structlog.contextvars import bound_contextvars

from service_runtime.settings.plugins import needs_extra

if TYPE_CHECKING:
    from opentelemetry.trace import Tracer

_TRACEPARENT = re.compile(r"00-([0-9a-f]{32})-[0-9a-f]{16}-[0-9a-f]{2}")
_tracer: "Tracer | None" = None
_traceparent: ContextVar[str] = ContextVar("traceparent", default="")


@contextmanager
def exporting(service: str) -> Iterator[None]:
    """Sends spans over OTLP and gRPC inside the block, if the usual variables name a collector."""
    global _tracer
    if not (os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT") or os.environ.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")):
        yield
        return
    with needs_extra("tracing", "OTEL_EXPORTER_OTLP_ENDPOINT"):
        from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider(resource=Resource.create({"service.name": os.environ.get("OTEL_SERVICE_NAME", service)}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    _tracer = provider.get_tracer("jev-graph")
    try:
        yield
    finally:
        _tracer = None
        provider.shutdown()


@contextmanager
def span(name: str, kind: Literal["SERVER", "CLIENT"] = "CLIENT", parent: str = "") -> Iterator[None]:
    """A span records an error's type and never its text, which may hold a user's words."""
    if _tracer is None:
        yield
        return
    from opentelemetry import propagate, trace

    context = propagate.extract({"traceparent": parent}) if kind == "SERVER" else None
    with _tracer.start_as_current_span(
        name, context, trace.SpanKind[kind], record_exception=False, set_status_on_exception=False
    ) as current:
        try:
            yield
        except Exception as error:
            current.set_status(trace.StatusCode.ERROR, getattr(error, "reason", type(error).__name__))
            raise


def exported_headers() -> dict[str, str]:
    """What links a callee to the current span, or nothing if spans are not exported."""
    headers: dict[str, str] = {}
    if _tracer is not None:
        from opentelemetry import propagate

        propagate.inject(headers)
    return {key: value for key, value in headers.items() if key == "traceparent"}


def trace_metadata() -> tuple[tuple[str, str], ...]:
    value = exported_headers().get("traceparent") or _traceparent.get()
    return (("traceparent", value),) if value else ()


@contextmanager
def serving_span(method: str, parent: str) -> Iterator[None]:
    """Joins the caller's trace, or starts one."""
    with span(method, "SERVER", parent) if _tracer else nullcontext():
        value = exported_headers().get("traceparent") or parent
        if not _TRACEPARENT.fullmatch(value):
            value = f"00-{secrets.token_hex(16)}-{secrets.token_hex(8)}-01"
        _traceparent.set(value)
        with bound_contextvars(trace_id=value[3:35]):
            yield
