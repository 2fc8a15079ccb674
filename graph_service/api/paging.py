"""Page tokens. They hold a position and no state, so any replica can serve the next page."""

import base64
import json
from collections.abc import Sequence
from functools import cached_property
from hashlib import sha256
from itertools import islice
from typing import Any, Generic, TypeVar

from google.protobuf.message import Message

from jev_graph import InvalidArgumentError
from service_runtime.serving.limits import in_parts

M = TypeVar("M", bound=Message)
P = TypeVar("P", bound=tuple[int | str, ...])

_MOST_TOKEN_CHARACTERS = 400_000


class Pager(Generic[P]):
    """Reads and writes the tokens of one request. `start` is the first page's position."""

    def __init__(self, request: Any, start: P) -> None:
        self._request = request
        self.position = self._read(request.page_token, start) if request.page_token else start

    @cached_property
    def _sealed(self) -> Any:
        """A hash of the request without its token. A copy of a large one would hold up other calls."""
        request, token = self._request, self._request.page_token
        request.ClearField("page_token")
        sealed = sha256(request.DESCRIPTOR.name.encode())
        sealed.update(request.SerializeToString(deterministic=True))
        request.page_token = token
        return sealed

    def token(self, position: Sequence[int | str]) -> str:
        body, seal = json.dumps(position).encode(), self._sealed.copy()
        seal.update(body)
        return base64.urlsafe_b64encode(seal.digest()[:12] + body).decode()

    def _read(self, token: str, start: P) -> P:
        try:
            position = json.loads(base64.urlsafe_b64decode(token[:_MOST_TOKEN_CHARACTERS])[12:])
            shaped = isinstance(position, list) and [*map(type, position)] == [*map(type, start)]
            if shaped and all(map(_in_range, position)) and self.token(position) == token:
                return tuple(position)  # type: ignore[return-value]
        except (ValueError, RecursionError):
            pass
        raise InvalidArgumentError("BAD_PAGE_TOKEN", "the page token is not from this request")


def _in_range(part: int | str) -> bool:
    return 0 <= part < 2**53 if isinstance(part, int) else part == part.encode(errors="replace").decode()


def page_of(pager: Pager[tuple[int]], items: Sequence[M]) -> tuple[list[M], str]:
    """The page of `items` at the pager's offset, and the next page's token."""
    (offset,) = pager.position
    page = next(in_parts(islice(items, offset, None)))
    return page, pager.token([offset + len(page)]) if offset + len(page) < len(items) else ""
