"""JSON Web Tokens from an OpenID Connect provider, and the keys that sign them."""

import asyncio
import json
import math
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx
import jwt

from jev_graph import InvalidArgumentError, UnauthenticatedError, UnavailableError
from service_runtime.logs import log
from service_runtime.settings import JwtSettings

_FETCH_SECONDS = 5
_MOST_KEY_SET_BYTES = 1 << 20
# While the issuer is down, the last keys serve for so long. It may have withdrawn one meanwhile.
_STALE_SECONDS = 86_400
# A shared secret in a published set would let anyone sign.
_PUBLIC_KEY_TYPES = ("RSA", "EC", "OKP")
_PROBLEMS: dict[type[Exception], str] = {
    jwt.ExpiredSignatureError: "the token has expired",
    jwt.ImmatureSignatureError: "the token is not valid yet",
    jwt.InvalidAudienceError: "the token is for another audience",
    jwt.InvalidIssuerError: "the token is from another issuer",
    jwt.MissingRequiredClaimError: "the token lacks one of the claims exp, iss and aud",
}


def _refused(problem: str = "the token is not valid") -> UnauthenticatedError:
    return UnauthenticatedError("UNAUTHENTICATED", problem)


def _signing_keys(content: bytes) -> list[jwt.PyJWK]:
    """Raises ValueError if it is no key set. Keys of other kinds and uses are passed over."""
    match json.loads(content):
        case {"keys": list(entries)} if all(isinstance(entry, dict) for entry in entries):
            keys = []
            for entry in entries:
                if entry.get("kty") in _PUBLIC_KEY_TYPES and entry.get("use", "sig") == "sig" and "d" not in entry:
                    with suppress(jwt.PyJWTError, ValueError, TypeError):
                        keys.append(jwt.PyJWK(entry))
            return keys
    raise ValueError("it is no JSON Web Key Set")


class Issuer:
    def __init__(self, settings: JwtSettings) -> None:
        self._settings = settings
        self._keys: list[jwt.PyJWK] = []
        self._fetched_at = self._tried_at = -math.inf
        self._has_failed = False
        self._fetching: asyncio.Task[None] | None = None
        if settings.jwks_file:
            try:
                self._keys, self._fetched_at = self._read(), time.monotonic()
            except (OSError, ValueError) as error:
                raise InvalidArgumentError("INVALID_CONFIG", f"auth.jwt.jwks_file: {error}") from None

    async def claims(self, token: str) -> Mapping[str, Any]:
        """Of a token that is signed by one of the issuer's keys, for our audience, and in date."""
        settings = self._settings
        try:
            key = await self._key(jwt.get_unverified_header(token).get("kid"))
            # The key decides the algorithm, and the token has no say.
            return jwt.decode(
                token,
                key.key,
                [key.algorithm_name],
                {"require": ["exp", "iss", "aud"]},
                audience=settings.audience,
                issuer=[settings.issuer],
                leeway=settings.leeway_seconds,
            )
        except (jwt.PyJWTError, ValueError, TypeError, RecursionError) as error:
            raise _refused(*filter(None, [_PROBLEMS.get(type(error))])) from None

    def _known(self, key_id: object) -> jwt.PyJWK | None:
        """A token need not name the key of a set that has only one."""
        if time.monotonic() > self._fetched_at + self._settings.refresh_seconds + _STALE_SECONDS:
            self._keys = []
        fitting = [key for key in self._keys if key_id in (None, key.key_id)]
        return fitting[0] if fitting and (key_id or len(fitting) == 1) else None

    async def _key(self, key_id: object) -> jwt.PyJWK:
        now, known = time.monotonic(), self._known(key_id)
        if not known or now > self._fetched_at + self._settings.refresh_seconds:
            # However many strangers name unknown keys, the issuer is asked only so often.
            if not self._fetching and now >= self._tried_at + self._settings.retry_seconds:
                self._fetching = asyncio.create_task(self._fetch())
            # In an outage, a known key does not wait for each try.
            if self._fetching and not (known and self._has_failed):
                await asyncio.shield(self._fetching)
                known = self._known(key_id)
        if known:
            return known
        if self._has_failed and not self._keys:
            raise UnavailableError("ISSUER_UNAVAILABLE", "the keys that sign tokens cannot be fetched")
        raise _refused()

    async def _fetch(self) -> None:
        try:
            self._keys = await asyncio.wait_for(asyncio.to_thread(self._read), _FETCH_SECONDS)
            self._fetched_at, self._has_failed = time.monotonic(), False
        except (OSError, ValueError, RecursionError, httpx.HTTPError, httpx.InvalidURL) as error:
            self._has_failed = True
            log.warning("the issuer's keys cannot be fetched", detail=str(error) or type(error).__name__)
        finally:
            self._fetching, self._tried_at = None, time.monotonic()

    def _read(self) -> list[jwt.PyJWK]:
        if self._settings.jwks_file:
            return _signing_keys(Path(self._settings.jwks_file).expanduser().read_bytes())
        content, deadline = b"", time.monotonic() + _FETCH_SECONDS
        with httpx.stream("GET", self._settings.jwks_url or "", timeout=_FETCH_SECONDS) as response:
            if response.status_code != httpx.codes.OK:
                raise ValueError(f"the reply's status is {response.status_code}")
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > _MOST_KEY_SET_BYTES or time.monotonic() > deadline:
                    raise ValueError("the reply is too large or too slow")
        return _signing_keys(content)
