"""A LangChain retriever and tool. They need the extra `langchain`."""

from typing import Any

from langchain_core.callbacks import AsyncCallbackManagerForRetrieverRun, CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import ArgsSchema, BaseTool, ToolException
from pydantic import Field, PositiveInt

from jev_graph._agent_tool import DESCRIPTION, NAME, Question, reply
from jev_graph._cancelling import cancellably
from jev_graph._client import Client
from jev_graph._errors import InvalidArgumentError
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
        return await cancellably(self._documents, query, k)

    def _documents(self, question: str, most: int | None) -> list[Document]:
        found = passages(ask(self.client, question, self.options), most or self.k)
        return [Document(each.text, metadata=each.metadata) for each in found]


class JevGraphTool(BaseTool):
    """Gives a small JSON object. `options` are keyword arguments of `Client.explore`."""

    name: str = NAME
    description: str = DESCRIPTION
    args_schema: ArgsSchema | None = Question
    client: Client
    options: dict[str, Any] = Field(default_factory=dict)

    def __init__(self, **fields: Any) -> None:
        super().__init__(**{"handle_tool_error": True, **fields})

    def _run(self, question: str, **arguments: Any) -> str:
        try:
            return reply(self.client, self.options, Question(question=question, **arguments))
        except InvalidArgumentError as error:
            # The agent can mend its call, so it is told why and goes on.
            raise ToolException(f"{error.message} ({error.reason})") from error

    async def _arun(self, question: str, **arguments: Any) -> str:
        return await cancellably(self._run, question, **arguments)
