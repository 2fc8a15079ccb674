"""The base of all settings, and those that both servers have."""

from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr, model_validator

from jev_graph._shared.channels import Tls, is_credential
from service_runtime.language.spelling import unknown
from service_runtime.serving.addresses import is_loopback

Positive = Annotated[int, Field(ge=1, le=2**31 - 1)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Score = Annotated[float, Field(ge=0, le=1)]
Access = Literal["read", "write"]
_Text = Annotated[str, Field(min_length=1)]

_SHORTEST_TOKEN = 16
_DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
# Thresholds and profiles hold for one set of weights, and the hub's main branch may move.
_DEFAULT_ENCODER_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"


def _checked_credential(secret: SecretStr | None) -> SecretStr | None:
    """A stray line break would end up in some HTTP library's error text, and the secret with it."""
    text = secret.get_secret_value().strip() if secret else ""
    if not is_credential(text):
        raise ValueError("it must be printable ASCII with no space or line break inside")
    return SecretStr(text) if text else None


Credential = Annotated[SecretStr | None, AfterValidator(_checked_credential)]


class Settings(BaseModel):
    """A section of the configuration. An unknown key is an error that suggests the nearest."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        for key in values:
            if key not in cls.model_fields:
                raise ValueError(unknown("key", str(key), cls.model_fields))
        # An empty section, or an optional variable that is not set, leaves the default.
        return {key: value for key, value in values.items() if value is not None}


class LogSettings(Settings):
    level: Literal["debug", "info", "warning", "error"] = "info"
    format: Literal["json", "console"] = "json"


class TokenSettings(Settings):
    """An entry whose `token` is not set is passed over, which leaves room for the next one in a rotation.

    A token with an `owner` reaches nothing but that user's memories. One may be for a `tenant`, or for `all_tenants`.
    """

    name: str = ""
    token: Credential = None
    graphs: tuple[str, ...]
    access: tuple[Access, ...] = ("read",)
    owner: Annotated[str, Field(min_length=1)] | None = None
    tenant: Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)] | None = None
    all_tenants: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.tenant and self.all_tenants:
            raise ValueError("a token is for one tenant or for all_tenants, not both")
        if self.token and len(self.token.get_secret_value()) < _SHORTEST_TOKEN:
            raise ValueError(f"a token needs at least {_SHORTEST_TOKEN} characters")
        return self


class JwtSettings(Settings):
    """An OpenID Connect provider. A claim that is named here must be in each token, and narrows what it may do."""

    issuer: _Text
    audience: _Text
    jwks_url: _Text | None = None
    jwks_file: _Text | None = None
    graphs: tuple[str, ...]
    access: tuple[Access, ...] = ("read",)
    graphs_claim: _Text | None = None
    access_claim: _Text | None = None
    owner_claim: _Text | None = None
    tenant_claim: _Text | None = None
    # A token in which this claim is true needs no tenant. With `all_tenants`, none does.
    all_tenants_claim: _Text | None = None
    all_tenants: bool = False
    leeway_seconds: Annotated[float, Field(ge=0, le=600)] = 30
    refresh_seconds: Seconds = 300
    retry_seconds: Seconds = 10

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.jwks_url) == bool(self.jwks_file):
            raise ValueError("give one of jwks_url and jwks_file")
        url = urlsplit(self.jwks_url or "https://")
        if url.scheme != "https" and not (url.scheme == "http" and is_loopback(url.hostname or "")):
            raise ValueError("jwks_url must be https, or anyone on the way could supply the keys")
        if self.all_tenants and (self.tenant_claim or self.all_tenants_claim):
            raise ValueError("all_tenants goes with neither tenant_claim nor all_tenants_claim")
        return self


class AuthSettings(Settings):
    tokens: tuple[TokenSettings, ...] = ()
    jwt: JwtSettings | None = None

    @model_validator(mode="after")
    def _check_tokens(self) -> Self:
        values = [entry.token.get_secret_value() for entry in self.tokens if entry.token]
        if self.tokens and not (values or self.jwt):
            raise ValueError("tokens are listed but none is set, which would let anyone in")
        if len(set(values)) < len(values):
            raise ValueError("two entries have the same token")
        return self


class ServerTls(Settings):
    """With `client_ca_file`, every caller needs a certificate from that authority."""

    cert_file: str | None = None
    key_file: str | None = None
    client_ca_file: str | None = None

    @model_validator(mode="after")
    def _check_files(self) -> Self:
        if (self.cert_file or self.key_file or self.client_ca_file) and not (self.cert_file and self.key_file):
            raise ValueError("TLS needs cert_file and key_file")
        return self


class ClientTls(Settings):
    """Setting anything here turns TLS on."""

    enabled: bool = False
    ca_file: str | None = None
    cert_file: str | None = None
    key_file: str | None = None
    server_name: str | None = None

    def chosen(self) -> Tls | None:
        tls = Tls(self.ca_file, self.cert_file, self.key_file, self.server_name)
        return tls if self.enabled or tls != Tls() else None


class ServerSettings(Settings):
    listen: str
    admin_listen: str | None = None
    tls: ServerTls = ServerTls()
    allow_unauthenticated: bool = False
    max_requests: Positive = 1_024
    shutdown_grace_seconds: Seconds = 20


class EncoderSettings(Settings):
    """An ONNX sentence encoder: `model` is a Hugging Face name or a folder."""

    model: str = _DEFAULT_ENCODER
    file: str = "onnx/model_quantized.onnx"
    revision: str | None = None
    pooling: Literal["mean", "cls"] = "mean"
    prefix: str = ""

    def chosen_revision(self) -> str:
        """Unless one is set, the default model is pinned to a commit and any other follows its main branch."""
        return self.revision or (_DEFAULT_ENCODER_REVISION if self.model == _DEFAULT_ENCODER else "main")
