"""The parts of `jev_graph.workflow` that the services and the app build on."""

from jev_graph.workflow import _script as script
from jev_graph.workflow._check import require_valid, require_valid_base
from jev_graph.workflow._file import load_with_notes, render
from jev_graph.workflow._generating import check_sizes
from jev_graph.workflow._limits import (
    CACHE_BYTES,
    MESSAGE_BYTES,
    PROMPT_BYTES,
    RESUMED_BYTES,
    SOP_BYTES,
    TRANSCRIPT_BYTES,
    WORKFLOW_BYTES,
    check_size,
)
from jev_graph.workflow._model import BUILT_IN_NODES, END, START, STATE_FUNCTION, USER, is_scripted, tools_of
from jev_graph.workflow._reading import read_bytes
from jev_graph.workflow._state import check_state, read_state, state_messages
from jev_graph.workflow._transcript import opening_entry, reply_entry
from jev_graph.workflow._wire import json_object, read_workflow, workflow_message
from jev_graph.workflow._wording import described, quoted, unknown
from jev_graph.workflow._yaml import parse as parse_yaml
from jev_graph.workflow._yaml import render as render_yaml

__all__ = [
    "BUILT_IN_NODES",
    "CACHE_BYTES",
    "END",
    "MESSAGE_BYTES",
    "PROMPT_BYTES",
    "RESUMED_BYTES",
    "SOP_BYTES",
    "START",
    "STATE_FUNCTION",
    "TRANSCRIPT_BYTES",
    "USER",
    "WORKFLOW_BYTES",
    "check_size",
    "check_sizes",
    "check_state",
    "described",
    "is_scripted",
    "json_object",
    "load_with_notes",
    "opening_entry",
    "parse_yaml",
    "quoted",
    "read_bytes",
    "read_state",
    "read_workflow",
    "render",
    "render_yaml",
    "reply_entry",
    "require_valid",
    "require_valid_base",
    "script",
    "state_messages",
    "tools_of",
    "unknown",
    "workflow_message",
]
