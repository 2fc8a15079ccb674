"""The SPARQL 1.1 protocol, and the only two ways that text enters a query."""

import asyncio
import json
import re
from collections.abc import Iterable
from typing import TypeAlias

import httpx

from graph_service.settings import StoreSettings, shown_source
from jev_graph import FailedPreconditionError, UnavailableError

# Each variable's term: its "type" and "value", and perhaps "datatype" or "xml:lang".
Row: TypeAlias = dict[str, dict[str, str]]

_PART = r'(?:[^\x00-\x20\x7f-\x9f<>"{}|^`\\%\[\]#]|%[0-9A-Fa-f]{2})*'
_IRI = re.compile(f"[A-Za-z][A-Za-z0-9+.-]*:{_PART}(?:#{_PART})?")
# The same, for a dialect that has no way to write a character by its number.
_PART_IN_SPARQL = "([!$&-;=?-Z_a-z~\xa0-\U0010ffff]|%[0-9A-Fa-f]{2})*"
_IRI_IN_SPARQL = f"^[A-Za-z][A-Za-z0-9+.-]*:{_PART_IN_SPARQL}(#{_PART_IN_SPARQL})?$"
_BEFORE_U = re.compile(r"(?<=\\)(?=[uU])")
# Many servers silently cut a reply at 10,000 rows, so only one with fewer is known to be whole.
CAPPED_ROWS = 10_000
_CONCURRENCY = 8
_CONNECT_SECONDS, _READ_SECONDS = 3, 300


def iris(texts: Iterable[str]) -> list[str]:
    """Those that are IRIs, as query text. Any other names nothing in the store."""
    return [f"<{text}>" for text in texts if _IRI.fullmatch(text)]


def literal(text: str) -> str:
    """As an expression. Some servers decode a backslash and a u before they parse, so no literal holds that pair."""
    pieces = [json.dumps(piece, ensure_ascii=False) for piece in _BEFORE_U.split(text)]
    return pieces[0] if len(pieces) == 1 else f"CONCAT({', '.join(pieces)})"


def is_nameable(term: str) -> str:
    """The test, in SPARQL, that a term is an IRI that `iris` accepts."""
    return f"isIRI({term}) && REGEX(STR({term}), {literal(_IRI_IN_SPARQL)})"


class Endpoint:
    def __init__(self, settings: StoreSettings) -> None:
        self._url = settings.source.removeprefix("sparql+")
        self._name = f"the SPARQL endpoint {shown_source(self._url)}"
        password = settings.password.get_secret_value() if settings.password else ""
        bearer = {"Authorization": f"Bearer {password.strip()}"} if password and not settings.username else {}
        self._slots = asyncio.Semaphore(_CONCURRENCY)
        self._client = httpx.AsyncClient(
            auth=(settings.username, password) if settings.username else None,
            headers={"Accept": "application/sparql-results+json", "User-Agent": "jev-graph", **bearer},
            timeout=httpx.Timeout(_READ_SECONDS, connect=_CONNECT_SECONDS),
        )

    async def select(self, query: str) -> list[Row]:
        try:
            async with self._slots:
                response = await self._client.post(self._url, data={"query": query})
        except (httpx.RequestError, httpx.InvalidURL) as error:
            raise UnavailableError("STORE_UNAVAILABLE", f"cannot reach {self._name}: {type(error).__name__}") from None
        status = response.status_code
        if status in (408, 429) or status >= 500:
            raise UnavailableError("STORE_UNAVAILABLE", f"{self._name} answered {status}")
        if status in (401, 403):
            message = f"{self._name} answered {status}: set store.username and store.password"
            raise FailedPreconditionError("STORE_UNAUTHENTICATED", message)
        try:
            return list(response.json()["results"]["bindings"])
        except (ValueError, KeyError, TypeError):
            message = f"{self._name} answered {status}, and not with SPARQL results: is this its query URL?"
            raise FailedPreconditionError("STORE_REJECTED", message) from None

    async def select_all(self, queries: Iterable[str]) -> list[list[Row]]:
        tasks = [asyncio.ensure_future(self.select(query)) for query in queries]
        try:
            return await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()

    async def close(self) -> None:
        await self._client.aclose()
