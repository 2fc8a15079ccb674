"""How a client reaches a service: TLS, and a bearer token."""

import ssl
from dataclasses import dataclass
from pathlib import Path

import grpc

from jev_graph._errors import InvalidArgumentError

# Pings go out only during a call that has been silent this long. gRPC's guidance is not much under a minute.
_KEEPALIVE: dict[str, str | int] = {
    "grpc.keepalive_time_ms": 60_000,
    "grpc.keepalive_timeout_ms": 20_000,
    "grpc.http2.ping_timeout_ms": 20_000,
    "grpc.http2.max_pings_without_data": 0,
}


def read_pem(file: str | None) -> bytes | None:
    try:
        return Path(file).expanduser().read_bytes() if file else None
    except OSError as error:
        raise InvalidArgumentError("INVALID_CONFIG", f"cannot read {file}: {error.strerror}") from None


def check_pem(ca_file: str | None, cert_file: str | None, key_file: str | None) -> None:
    """gRPC accepts any bytes, and only fails later without saying why."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if bool(cert_file) != bool(key_file):
        raise InvalidArgumentError("INVALID_CONFIG", "TLS needs cert_file and key_file together")
    problem = f"{ca_file} holds no PEM certificate"
    try:
        if authorities := read_pem(ca_file):
            context.load_verify_locations(cadata=authorities.decode(errors="ignore"))
        problem = f"{cert_file} and {key_file} are not a PEM certificate and its unencrypted key"
        if cert_file and key_file:
            read_pem(cert_file), read_pem(key_file)
            context.load_cert_chain(Path(cert_file).expanduser(), Path(key_file).expanduser(), password="")
    except (OSError, ValueError, TypeError):
        raise InvalidArgumentError("INVALID_CONFIG", problem) from None


@dataclass(frozen=True)
class Tls:
    """Without `ca_file`, the usual public authorities are trusted. `cert_file` and `key_file` are for mutual TLS."""

    ca_file: str | None = None
    cert_file: str | None = None
    key_file: str | None = None
    server_name: str | None = None

    def _arguments(self) -> tuple[grpc.ChannelCredentials, list[tuple[str, str]]]:
        check_pem(self.ca_file, self.cert_file, self.key_file)
        credentials = grpc.ssl_channel_credentials(*map(read_pem, (self.ca_file, self.key_file, self.cert_file)))
        return credentials, [("grpc.ssl_target_name_override", self.server_name)] if self.server_name else []


def open_channel(target: str, tls: Tls | None) -> grpc.Channel:
    if tls is None:
        return grpc.insecure_channel(target, [*_KEEPALIVE.items()])
    credentials, more = tls._arguments()
    return grpc.secure_channel(target, credentials, [*_KEEPALIVE.items(), *more])


def open_async_channel(target: str, tls: Tls | None, *options: tuple[str, str | int]) -> grpc.aio.Channel:
    options = tuple({**_KEEPALIVE, **dict(options)}.items())
    if tls is None:
        return grpc.aio.insecure_channel(target, options)
    credentials, more = tls._arguments()
    return grpc.aio.secure_channel(target, credentials, [*options, *more])


def is_credential(text: str) -> bool:
    return text.isascii() and text.isprintable() and " " not in text


def bearer(token: str | None) -> tuple[tuple[str, str], ...]:
    """The metadata that carries a token."""
    if token and not is_credential(token.strip()):
        raise InvalidArgumentError("INVALID_CONFIG", "a token must be printable ASCII with no space inside")
    return (("authorization", f"Bearer {token.strip()}"),) if token else ()
