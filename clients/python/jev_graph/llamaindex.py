"""A LlamaIndex retriever. It needs the extra `llamaindex`."""

import asyncio
from collections.abc import Mapping
from typing import Any

from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode

from jev_graph._client import Client
from jev_graph._retrieval import ask, passages

__all__ = ["JevGraphRetriever"]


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
        return await asyncio.to_thread(self._retrieve, query_bundle)
