"""The SPARQL 1.1 protocol, and the only two ways that text enters a query."""

import asyncio
import json
import re
import time
from collections.abc import Iterable
from importlib.metadata import version
from typing import TypeAlias
from urllib.parse import parse_qsl, urlsplit

import httpx

from graph_service.settings import StoreSettings, shown_source
from jev_graph import FailedPreconditionError, UnavailableError
from service_runtime.replies import MOST_DETAIL, error_detail, retry_after

# Each variable's term: its "type" and "value", and perhaps "datatype" or "xml:lang".
Row: TypeAlias = dict[str, dict[str, str]]

_PART = r'(?:[^\x00-\x20\x7f-\x9f<>"{}|^`\\%\[\]#]|%[0-9A-Fa-f]{2})*'
_IRI = re.compile(f"[A-Za-z][A-Za-z0-9+.-]*:{_PART}(?:#{_PART})?")
# The same, for a dialect that has no way to write a character by its number.
_PART_IN_SPARQL = "([!$&-;=?-Z_a-z~\xa0-\U0010ffff]|%[0-9A-Fa-f]{2})*"
_IRI_IN_SPARQL = f"^[A-Za-z][A-Za-z0-9+.-]*:{_PART_IN_SPARQL}(#{_PART_IN_SPARQL})?$"
_BEFORE_U = re.compile(r"(?<=\\)(?=[uU])")
_LIMIT = re.compile(r"LIMIT (\d+)(?: OFFSET \d+)?\s*$")
# Many servers silently cut a reply at 10,000 rows, so long lists are asked for in pages of that.
CAPPED_ROWS = 10_000
# Wikidata's limit for one client.
_CONCURRENCY = 5
_CONNECT_SECONDS, _READ_SECONDS = 3, 300
_RETRIES, _LONGEST_WAIT = 3, 60
# No server is taken to cut a reply of fewer rows.
_UNCAPPED_ROWS = 20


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


class CappedError(Exception):
    """The server cut a reply whose order matters."""


class Endpoint:
    def __init__(self, settings: StoreSettings) -> None:
        self._url = settings.source.removeprefix("sparql+")
        self._name = f"the SPARQL endpoint {shown_source(self._url)}"
        password = settings.password.get_secret_value() if settings.password else ""
        keys = (value for _, value in parse_qsl(urlsplit(self._url).query))
        self._secrets = [*filter(None, (password.strip(), *keys))]
        bearer = {"Authorization": f"Bearer {password.strip()}"} if password and not settings.username else {}
        agent = f"jev-graph/{version('jev-graph')}" + (f" ({settings.contact})" if settings.contact else "")
        self._slots, self._probing = asyncio.Semaphore(_CONCURRENCY), asyncio.Lock()
        self._paused_until = 0.0
        # The most rows that it is known to give, and whether it is known to give no more.
        self._gives, self._is_capped = _UNCAPPED_ROWS, False
        self._client = httpx.AsyncClient(
            auth=(settings.username, password) if settings.username else None,
            headers={"Accept": "application/sparql-results+json", "User-Agent": agent, **bearer},
            timeout=httpx.Timeout(_READ_SECONDS, connect=_CONNECT_SECONDS),
        )

    async def _post(self, query: str) -> httpx.Response:
        """A Retry-After holds back every query."""
        for _ in range(1 + _RETRIES):
            async with self._slots:
                while (wait := self._paused_until - time.monotonic()) > 0:
                    if wait > _LONGEST_WAIT:
                        message = f"{self._name} asked for no query in the next {wait:.0f} seconds"
                        raise UnavailableError("STORE_UNAVAILABLE", message)
                    await asyncio.sleep(wait)
                try:
                    response = await self._client.post(self._url, data={"query": query})
                except (httpx.RequestError, httpx.InvalidURL) as error:
                    message = f"cannot reach {self._name}: {type(error).__name__}"
                    raise UnavailableError("STORE_UNAVAILABLE", message) from None
                if response.status_code not in (429, 503) or (pause := retry_after(response.headers)) is None:
                    break
                self._paused_until = max(self._paused_until, time.monotonic() + pause)
        return response

    def _said(self, response: httpx.Response) -> str:
        text = response.text
        for secret in self._secrets:
            text = text.replace(secret, "***")
        detail = error_detail(text)[:MOST_DETAIL]
        return f"{self._name} answered {response.status_code}" + (f" ({detail})" if detail else "")

    async def _reply(self, query: str) -> tuple[list[str], list[Row]]:
        """Its variables, and its rows."""
        response = await self._post(query)
        status, headers = response.status_code, response.headers
        if status in (408, 429) or status >= 500:
            raise UnavailableError("STORE_UNAVAILABLE", self._said(response))
        if status in (401, 403):
            message = f"{self._said(response)}: set store.username and store.password, or store.contact"
            raise FailedPreconditionError("STORE_UNAUTHENTICATED", message)
        # Virtuoso sends what it has when its time runs out, and counts are then too low.
        if headers.get("x-sql-state") == "S1TAT" or (status == 206 and "x-sparql-maxrows" not in headers):
            raise UnavailableError("STORE_UNAVAILABLE", f"{self._name} gave only a part of a query's result")
        try:
            reply = response.json()
            return list(reply.get("head", {}).get("vars", ())), list(reply["results"]["bindings"])
        except (ValueError, KeyError, TypeError, AttributeError):
            message = f"{self._said(response)}, and not with SPARQL results: is this its query URL?"
            raise FailedPreconditionError("STORE_REJECTED", message) from None

    async def _may_be_cut(self, count: int) -> bool:
        """A cap is silent, so it is found by asking for more rows than that, of no data."""
        async with self._probing:
            if count >= self._gives and not self._is_capped:
                digits = " ".join(f"VALUES ?d{place} {{ 0 1 2 3 4 5 6 7 8 9 }}" for place in range(len(str(2 * count))))
                _, rows = await self._reply(f"SELECT * {{ {digits} }} LIMIT {2 * count}")
                self._gives, self._is_capped = max(len(rows), count), len(rows) < 2 * count
        return self._is_capped and count >= self._gives

    async def select(self, query: str, ordered: bool = False) -> list[Row]:
        """All its rows, in pages if the server cuts replies. Pages lose the order, so `ordered` raises CappedError."""
        variables, rows = await self._reply(query)
        is_full = (limit := _LIMIT.search(query)) and len(rows) == int(limit[1])
        if is_full or len(rows) < _UNCAPPED_ROWS or not await self._may_be_cut(len(rows)):
            return rows
        if ordered:
            raise CappedError
        size, order, rows = len(rows), " ".join(f"?{name}" for name in variables), []
        prefixes, _, rest = query.partition("SELECT")
        while True:
            paged = f"{prefixes}SELECT * {{ {{ SELECT{rest} }} }} ORDER BY {order} LIMIT {size} OFFSET {len(rows)}"
            _, page = await self._reply(paged)
            rows += page
            if len(page) < size:
                return rows

    async def select_all(self, queries: Iterable[str]) -> list[list[Row]]:
        tasks = [asyncio.ensure_future(self.select(query)) for query in queries]
        try:
            return await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()

    async def close(self) -> None:
        await self._client.aclose()
