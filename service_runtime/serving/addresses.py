"""Addresses to listen on."""

import ipaddress
import re

from jev_graph import FailedPreconditionError, InvalidArgumentError

_ADDRESS = re.compile(r"(\[[0-9a-fA-F:.]+\]|[\w.-]+):(\d{1,5})")


def split_address(address: str) -> tuple[str, int]:
    match = _ADDRESS.fullmatch(address)
    if not match or int(match[2]) > 65_535:
        raise InvalidArgumentError("INVALID_CONFIG", f"cannot listen on {address!r}: give HOST:PORT")
    return match[1], int(match[2])


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def cannot_listen(address: str) -> FailedPreconditionError:
    message = f"cannot listen on {address}: the port is in use, or the address is not this machine's"
    return FailedPreconditionError("CANNOT_LISTEN", message)
