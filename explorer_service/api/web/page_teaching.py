"""Teaching from the page. The file of verified questions is the graph service's, so the app says how it is written."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from google.protobuf.json_format import MessageToDict
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from explorer_service.answering.trials import uncut
from explorer_service.api.planning import local_now
from explorer_service.api.servicer import ExplorerServicer
from explorer_service.api.web.body import parsed
from explorer_service.api.web.replies import HEADERS, EventStream
from jev_graph import FailedPreconditionError, InvalidArgumentError
from jev_graph.v1.explorer_pb2 import ExploreRequest
from jev_graph.v1.graph_pb2 import EvaluateRequest


@dataclass(frozen=True)
class Notebook:
    """A file of verified questions. `add` takes its path, and then what `entry_text` does."""

    path: Path
    add: Callable[..., None]


@dataclass(frozen=True)
class Teacher:
    """`entry_text` takes a question, with its `query` and `now`. With no `notebook`, nothing is written."""

    entry_text: Callable[..., str]
    notebook: Notebook | None = None


class PageTeaching:
    def __init__(self, servicer: ExplorerServicer, teacher: Teacher | None) -> None:
        self._servicer, self._teacher = servicer, teacher

    async def teach(self, _: Request, body: bytes, __: EventStream) -> Response:
        """The body is an ExploreRequest whose `previous` is the reading."""
        asked = parsed(body, ExploreRequest)
        if not asked.previous.HasField("query"):
            raise InvalidArgumentError("INVALID_REQUEST", "there is no reading to teach")
        now = local_now(asked.now, asked.time_zone).isoformat(timespec="seconds")
        # A query that cannot run would make the whole file wrong.
        trial = EvaluateRequest(
            graph=asked.graph, query=uncut(asked.previous.query), max_rows=1, now=now, time_zone=asked.time_zone
        )
        async with self._servicer.forwarding(trial) as graph:
            await graph.evaluate(trial)
        if not self._teacher:
            raise FailedPreconditionError("NO_TEACHING", "this server was started with no way to teach")
        answer, notebook = {"query": MessageToDict(trial.query), "now": now}, self._teacher.notebook
        entry = self._teacher.entry_text(asked.question, **answer)
        if notebook:
            try:
                await asyncio.to_thread(notebook.add, notebook.path, asked.question, **answer)
            except OSError as error:
                message = f"{notebook.path} cannot be written: {error.strerror}"
                raise FailedPreconditionError("NO_TEACHING", message) from None
        return JSONResponse({"entry": entry, "file": notebook and str(notebook.path)}, headers=HEADERS)
