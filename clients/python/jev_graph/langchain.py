"""A LangChain retriever and tool. They need the extra `langchain`."""

import asyncio
from typing import Any

from langchain_core.callbacks import AsyncCallbackManagerForRetrieverRun, CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import ArgsSchema, BaseTool
from pydantic import BaseModel, Field, PositiveInt

from jev_graph._client import Client
from jev_graph._exports.brief import brief, compact
from jev_graph._retrieval import ask, passages

__all__ = ["JevGraphRetriever", "JevGraphTool"]


class JevGraphRetriever(BaseRetriever):
    """Up to `k` documents, one for each row of the answer, and none for a declined question.

    `options` are keyword arguments of `Client.explore`.
    """

    client: Client
    k: PositiveInt = 20
    options: dict[str, Any] = Field(default_factory=dict)

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, k: int | None = None
    ) -> list[Document]:
        return self._documents(query, k)

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, k: int | None = None
    ) -> list[Document]:
        return await asyncio.to_thread(self._documents, query, k)

    def _documents(self, question: str, most: int | None) -> list[Document]:
        found = passages(ask(self.client, question, self.options), most or self.k)
        return [Document(each.text, metadata=each.metadata) for each in found]


class _Question(BaseModel):
    question: str = Field(description="One complete question, in plain English.")


class JevGraphTool(BaseTool):
    """Gives a small JSON object. `options` are keyword arguments of `Client.explore`."""

    name: str = "ask_graph"
    description: str = (
        "Answers a question from a knowledge graph: facts, lists, counts and rankings. "
        "Check that `reading` is what you meant. If `outcome` is unsure there is no answer: reword the question."
    )
    args_schema: ArgsSchema | None = _Question
    client: Client
    options: dict[str, Any] = Field(default_factory=dict)

    def _run(self, question: str) -> str:
        return compact(brief(ask(self.client, question, self.options)))
