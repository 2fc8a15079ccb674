"""The parts of the client that the services and the app build on."""

from jev_graph._console import path_text
from jev_graph._errors import DOMAIN, from_rpc_error
from jev_graph._exports import SUFFIXES
from jev_graph._exports.page import event_json, live_page
from jev_graph._findings import answers_say_all
from jev_graph._model import Match, value_text
from jev_graph._recording import read_recording
from jev_graph._request import build_request
from jev_graph._steering import Reply
from jev_graph._subscription import QUEUE_SIZE
from jev_graph._table import Cell, cell_text
from jev_graph.query._reading import query_message

__all__ = [
    "DOMAIN",
    "QUEUE_SIZE",
    "SUFFIXES",
    "Cell",
    "Match",
    "Reply",
    "answers_say_all",
    "build_request",
    "cell_text",
    "event_json",
    "from_rpc_error",
    "live_page",
    "path_text",
    "query_message",
    "read_recording",
    "value_text",
]
