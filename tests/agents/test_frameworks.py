import inspect
import json
import re

import pytest
from langchain_tests.integration_tests import RetrieversIntegrationTests, ToolsIntegrationTests
from langchain_tests.unit_tests import ToolsUnitTests
from llama_index.core.llms import MockLLM
from llama_index.core.query_engine import RetrieverQueryEngine

from jev_graph import langchain, llamaindex

pytestmark = pytest.mark.slow
FOUNDER = "Who founded Boreal Instruments?"
GUESSING = {"min_confidence": 0}
DECLINED = ["What is the shoe size of Ada Lindqvist?", "Qwzx vrrk?", "Who founded Ferrovale Metals?"]


class WithClient:
    @pytest.fixture(autouse=True)
    def _client(self, makers):
        self.client = makers


class TestRetriever(WithClient, RetrieversIntegrationTests):
    retriever_constructor = langchain.JevGraphRetriever
    retriever_query_example = "Who studied at Aldmoor Polytechnic?"

    @property
    def retriever_constructor_params(self):
        return {"client": self.client}


class OurTool(WithClient):
    tool_constructor = langchain.JevGraphTool

    @property
    def tool_constructor_params(self):
        return {"client": self.client}

    @property
    def tool_invoke_params_example(self):
        return {"question": FOUNDER}


class TestToolUnit(OurTool, ToolsUnitTests):
    pass


class TestToolIntegration(OurTool, ToolsIntegrationTests):
    pass


def test_a_document_has_the_row_its_reading_and_its_path(makers):
    (document,) = langchain.JevGraphRetriever(client=makers, options=GUESSING).invoke(FOUNDER)
    assert document.page_content.splitlines()[1:] == [
        "person: Ada Lindqvist",
        "Boreal Instruments <-FOUNDED- Ada Lindqvist",
    ]
    assert (document.metadata["node_id"], document.metadata["complete"]) == ("ada", True)


def test_a_cut_list_says_so(makers):
    documents = langchain.JevGraphRetriever(client=makers, k=2).invoke("List all people")
    assert [each.metadata["complete"] for each in documents] == [False, False]
    assert "Only 2 of 8" in documents[0].page_content


@pytest.mark.parametrize("question", DECLINED)
async def test_a_declined_question_gives_nothing(makers, question):
    assert await langchain.JevGraphRetriever(client=makers).ainvoke(question) == []
    assert await llamaindex.JevGraphRetriever(makers).aretrieve(question) == []
    reply = json.loads(await langchain.JevGraphTool(client=makers).ainvoke({"question": question}))
    assert reply["outcome"] != "answered"
    assert "rows" not in reply


async def test_a_llamaindex_query_engine_is_given_the_answer(makers):
    # This model repeats its prompt.
    engine = RetrieverQueryEngine.from_args(llamaindex.JevGraphRetriever(makers, options=GUESSING), llm=MockLLM())
    assert "Ada Lindqvist" in str(engine.query(FOUNDER))
    assert re.search(r"number of people\.\n.*: 8\n", str(await engine.aquery("How many people are there?")))


def test_the_adapters_keep_their_arguments():
    assert langchain.__all__ == llamaindex.__all__ == ["JevGraphRetriever", "JevGraphTool"]
    assert [*inspect.signature(llamaindex.JevGraphTool).parameters] == ["client", "name", "description", "options"]
    assert {"client", "k", "options"} <= langchain.JevGraphRetriever.model_fields.keys()
    assert {"client", "name", "description", "options"} <= langchain.JevGraphTool.model_fields.keys()
    assert [*inspect.signature(llamaindex.JevGraphRetriever).parameters] == ["client", "k", "options"]
