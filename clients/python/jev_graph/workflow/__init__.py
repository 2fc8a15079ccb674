"""Procedures as graphs: generate, check, draw and run them. The generated stubs are in `jev_graph.workflow.v1`."""

from jev_graph.workflow._check import Problem, check
from jev_graph.workflow._client import AsyncWorkflowClient, WorkflowClient
from jev_graph.workflow._diagram import mermaid
from jev_graph.workflow._file import load, save
from jev_graph.workflow._generating import Generated, GenerateOptions
from jev_graph.workflow._model import Memory, Node, StateField, Tool, Workflow
from jev_graph.workflow._running import Outcome, RunOptions
from jev_graph.workflow._state import State
from jev_graph.workflow._tools import ToolError
from jev_graph.workflow._transcript import Transcript

__all__ = [
    "AsyncWorkflowClient",
    "GenerateOptions",
    "Generated",
    "Memory",
    "Node",
    "Outcome",
    "Problem",
    "RunOptions",
    "State",
    "StateField",
    "Tool",
    "ToolError",
    "Transcript",
    "Workflow",
    "WorkflowClient",
    "check",
    "load",
    "mermaid",
    "save",
]
