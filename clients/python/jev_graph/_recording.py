"""Recordings: JSON Lines of events, each with the format's version."""

import json
import os
from pathlib import Path

from jev_graph._errors import FailedPreconditionError, InvalidArgumentError
from jev_graph._shared.terminal import escaped
from jev_graph._subscription import InlineSubscriber
from jev_graph.v1.event_pb2 import Event

FORMAT_VERSION = 3
_LINE_START = b'{"version": '


class JsonlRecorder(InlineSubscriber):
    """Appends every event to a file that `jev-graph replay` reads. It never drops one: the stream waits instead."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        super().__init__()
        self.path = Path(path).expanduser()
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._append(b"")
            if self.path.is_file() and self.path.stat().st_size:
                with self.path.open("rb") as file:
                    start = file.read(len(_LINE_START) + 32)
                    file.seek(-1, os.SEEK_END)
                    ending = file.read()
                if not (start.startswith(_LINE_START) and b'"run_id"' in start):
                    raise InvalidArgumentError("BAD_RECORDING", f"{self.path} is not a recording, so it was left alone")
                self._append(b"" if ending == b"\n" else b"\n")
        except OSError as error:
            raise FailedPreconditionError("CANNOT_WRITE", f"cannot write {self.path}: {error.strerror}") from None

    def _receive(self, event: Event) -> None:
        from google.protobuf.json_format import MessageToDict

        fields = {"version": FORMAT_VERSION, **MessageToDict(event, preserving_proto_field_name=True)}
        self._append(escaped(json.dumps(fields, ensure_ascii=False)).encode() + b"\n")

    def _append(self, line: bytes) -> None:
        # One append a line keeps lines whole between processes. Only the owner may read the questions.
        with open(self.path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(line)


def read_recording(path: Path) -> list[list[Event]]:
    """Each run's events. A line that breaks off is where a run was cut off, so no event of that run may follow."""
    from google.protobuf.json_format import ParseDict, ParseError

    runs: dict[str, list[Event]] = {}
    try:
        lines = path.read_text(encoding="utf-8-sig", errors="replace").split("\n")
    except OSError as error:
        raise InvalidArgumentError("BAD_RECORDING", f"cannot read {path}: {error.strerror}") from None
    for number, line in enumerate(map(str.strip, lines), 1):
        place = f"{path}, line {number}"
        try:
            fields = json.loads(line)
        except (ValueError, RecursionError):
            if _LINE_START.decode().startswith(line[: len(_LINE_START)]):
                continue
            raise InvalidArgumentError("BAD_RECORDING", f"{place} is not JSON in UTF-8") from None
        version = fields.pop("version", None) if isinstance(fields, dict) else None
        if type(version) is not int:
            raise InvalidArgumentError("BAD_RECORDING", f"{place} is not an event with a version")
        if version > FORMAT_VERSION:
            message = f"{place} has format {version}, and this jev-graph reads up to {FORMAT_VERSION}: upgrade it"
            raise FailedPreconditionError("NEWER_FORMAT", message)
        try:
            event = ParseDict(fields, Event(), ignore_unknown_fields=True)
        except (ParseError, TypeError, ValueError) as error:
            raise InvalidArgumentError("BAD_RECORDING", f"{place}: {str(error)[:200]}") from None
        events = runs.setdefault(event.run_id, [])
        if event.sequence != len(events) + 1 or event.HasField("run_started") == bool(events):
            raise InvalidArgumentError("BAD_RECORDING", f"{place} should be event {len(events) + 1} of a run")
        events.append(event)
    if not runs:
        raise InvalidArgumentError("BAD_RECORDING", f"{path} holds no whole event")
    return list(runs.values())
