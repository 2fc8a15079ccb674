"""What has happened in a run, and so where it stands."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from google.protobuf.json_format import MessageToDict, ParseDict, ParseError

from jev_graph._errors import InvalidArgumentError
from jev_graph._shared.files import write_atomically
from jev_graph.workflow._model import BUILT_IN_NODES, START, USER
from jev_graph.workflow._reading import check_version, read_bytes
from jev_graph.workflow._state import State, read_state
from jev_graph.workflow.v1 import transcript_pb2 as pb
from jev_graph.workflow.v1.service_pb2 import Reply

FORMAT_VERSION = 2
_FILE_BYTES = 64 << 20


class Transcript:
    """A run's entries. `run` appends to the one that it is given, which resumes the run, even after an error."""

    def __init__(self, entries: Iterable[pb.Entry] = ()) -> None:
        self.entries = list(entries)

    @property
    def steps(self) -> list[pb.Step]:
        return [entry.step for entry in self.entries if entry.HasField("step")]

    @property
    def state(self) -> State:
        """The fields that are set."""
        values = read_state({name: value for entry in self.entries for name, value in entry.state.items()})
        return State({name: value for name, value in values.items() if value is not None})

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        file = Path(path)
        try:
            values = json.loads(read_bytes(file, _FILE_BYTES, "BAD_TRANSCRIPT"))
            entries = values["entries"]
            check_version(values.get("version"), FORMAT_VERSION, file, "BAD_TRANSCRIPT")
            if not (isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries)):
                raise ValueError("entries is not a list of objects")
            return cls(ParseDict(entry, pb.Entry(), ignore_unknown_fields=True) for entry in entries)
        except (ValueError, TypeError, KeyError, RecursionError, ParseError) as error:
            problem = "it has no entries" if isinstance(error, KeyError | TypeError) else str(error)[:200]
            raise InvalidArgumentError("BAD_TRANSCRIPT", f"{file} is not a transcript: {problem}") from None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes JSON, whole or not at all."""
        entries = [MessageToDict(entry, preserving_proto_field_name=True) for entry in self.entries]
        text = json.dumps({"version": FORMAT_VERSION, "entries": entries}, ensure_ascii=False, indent=1)
        write_atomically(Path(path), text + "\n")


def last_spoken(transcript: Transcript) -> pb.Step:
    """The last step of a node of the workflow, or an empty one."""
    return next((step for step in reversed(transcript.steps) if step.node not in BUILT_IN_NODES), pb.Step())


def last_said(transcript: Transcript) -> str:
    said = (step.text for step in reversed(transcript.steps) if step.node not in BUILT_IN_NODES)
    return next(filter(None, said), "")


def opening_entry(entry_point: str, reply: Reply) -> pb.Entry:
    step = pb.Step(node=START, text=reply.text, target=entry_point, rule=pb.RULE_ENTRY)
    return pb.Entry(number=1, step=step, state=reply.state)


def reply_entry(transcript: Transcript, reply: Reply) -> pb.Entry:
    """The next entry, for a tool's result or the user's message."""
    number = len(transcript.entries) + 1
    if reply.call_id:
        result = pb.ToolResult(call_id=reply.call_id, content=reply.text, failed=reply.failed)
        return pb.Entry(number=number, tool_result=result, state=reply.state)
    step = pb.Step(node=USER, text=reply.text, target=last_spoken(transcript).node, rule=pb.RULE_USER_RETURN)
    return pb.Entry(number=number, step=step, state=reply.state)
