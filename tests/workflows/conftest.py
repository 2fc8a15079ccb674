from contextlib import ExitStack

import pytest

from jev_graph.workflow import WorkflowClient, load
from jev_graph_app import Session
from tests.support.chat import ChatServer
from tests.workflows.desk import EXAMPLE


@pytest.fixture
def chat():
    with ChatServer() as server:
        yield server


@pytest.fixture
def connect(chat, system_one):
    """Starts another replica, with these settings under `workflows`."""
    with ExitStack() as stack:

        def start(**settings):
            config = {
                **system_one.config(),
                "decider": "rules",
                "graphs": {"catalogue": {"source": "sample:makers"}},
                "workflows": {"chat": chat.settings(), **settings},
            }
            return WorkflowClient(stack.enter_context(Session(config=config)))

        yield start


@pytest.fixture
def client(connect):
    return connect()


@pytest.fixture
def desk():
    return load(EXAMPLE / "workflow.yaml")
