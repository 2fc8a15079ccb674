"""A LlamaIndex retriever and tool. They need the extra `llamaindex`."""

from collections.abc import Mapping
from typing import Any

from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode
from llama_index.core.tools import FunctionTool, ToolMetadata

from jev_graph._agent_tool import DESCRIPTION, NAME, Question, reply
from jev_graph._cancelling import cancellably
from jev_graph._client import Client
from jev_graph._retrieval import ask, passages

__all__ = ["JevGraphRetriever", "JevGraphTool"]


class JevGraphRetriever(BaseRetriever):
    """Up to `k` nodes, one for each row of the answer, and none for a declined question.

    `options` are keyword arguments of `Client.explore`.
    """

    def __init__(self, client: Client, *, k: int = 20, options: Mapping[str, Any] | None = None) -> None:
        super().__init__()
        self._client, self._k, self._options = client, k, dict(options or {})

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        found = passages(ask(self._client, query_bundle.query_str, self._options), self._k)
        nodes = (TextNode(text=p.text, metadata=p.metadata, excluded_llm_metadata_keys=[*p.metadata]) for p in found)
        return [NodeWithScore(node=node, score=passage.score) for node, passage in zip(nodes, found, strict=True)]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await cancellably(self._retrieve, query_bundle)


class JevGraphTool(FunctionTool):
    """Gives a small JSON object. `options` are keyword arguments of `Client.explore`."""

    def __init__(
        self,
        client: Client,
        *,
        name: str = NAME,
        description: str = DESCRIPTION,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        def run(question: str, **arguments: Any) -> str:
            return reply(client, options or {}, Question(question=question, **arguments))

        async def run_async(question: str, **arguments: Any) -> str:
            return await cancellably(run, question, **arguments)

        super().__init__(run, ToolMetadata(description, name, Question), run_async)
