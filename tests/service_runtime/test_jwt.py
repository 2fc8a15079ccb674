"""Tokens from an issuer of our own, on loopback."""

import asyncio
import json
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from pydantic import ValidationError

from jev_graph import Client, JevGraphError, PermissionDeniedError, UnauthenticatedError, UnavailableError
from jev_graph.memory import Memory
from service_runtime.callers.auth import Authenticator
from service_runtime.settings import AuthSettings
from tests.support.processes import COMMAND, serve

KEYS = {
    "RS256": rsa.generate_private_key(65_537, 2_048),
    "ES256": ec.generate_private_key(ec.SECP256R1()),
    "EdDSA": ed25519.Ed25519PrivateKey.generate(),
}
STRANGER = ec.generate_private_key(ec.SECP256R1())
STATIC, SHARED = "s" * 20, "k" * 32


def token(algorithm="ES256", key=None, kid=None, **changes):
    claims = {"iss": "https://id.test", "aud": "app", "sub": "ada", "exp": time.time() + 600, **changes}
    given = {name: value for name, value in claims.items() if value is not None}
    return jwt.encode(given, key or KEYS.get(algorithm), algorithm, {"kid": kid or algorithm})


def key_set(*algorithms):
    keys = [jwt.get_algorithm_by_name(each).to_jwk(KEYS[each].public_key(), as_dict=True) for each in algorithms]
    shared = jwt.get_algorithm_by_name("HS256").to_jwk(SHARED, as_dict=True)
    return json.dumps(
        {"keys": [{**key, "kid": kid} for key, kid in zip([*keys, shared], [*algorithms, "HS256"], strict=True)]}
    )


class Issuer(ThreadingHTTPServer):
    keys, status, fetches = key_set("ES256"), 200, 0

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Keys)
        self.may_answer = threading.Event()
        self.may_answer.set()

    def auth(self, **settings):
        url = f"http://127.0.0.1:{self.server_port}/keys"
        return {"jwt": {"issuer": "https://id.test", "audience": "app", "jwks_url": url, "graphs": ["*"], **settings}}

    def identifier(self, **settings):
        authenticator = Authenticator(AuthSettings(**self.auth(**settings)))
        return lambda given: authenticator.identify(f"Bearer {given}")


class Keys(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.fetches += 1
        self.server.may_answer.wait(5)
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(self.server.keys.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def issuer():
    with Issuer() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


BAD = {
    "expired": (lambda: token(exp=time.time() - 60), "has expired"),
    "endless": (lambda: token(exp=None), "lacks one of the claims"),
    "early": (lambda: token(nbf=time.time() + 300), "not valid yet"),
    "unsigned": (lambda: token("none", kid="ES256"), "not valid"),
    "wrong audience": (lambda: token(aud="other"), "another audience"),
    "no audience": (lambda: token(aud=None), "lacks one of the claims"),
    "wrong issuer": (lambda: token(iss="https://id"), "another issuer"),
    "wrong key": (lambda: token(key=STRANGER), "not valid"),
    "shared secret in the set": (lambda: token("HS256", SHARED), "not valid"),
    "another algorithm": (lambda: token("HS256", SHARED, kid="ES256"), "not valid"),
    "no JWT": (lambda: "é.\ud800.x", "not valid"),
}


@pytest.mark.parametrize("fault", BAD)
async def test_a_bad_token_is_refused(issuer, fault):
    make, said = BAD[fault]
    with pytest.raises(UnauthenticatedError, match=said):
        await issuer.identifier()(make())


async def test_a_rotated_key_is_picked_up_and_the_old_one_dropped(issuer):
    identify = issuer.identifier(retry_seconds=1e-6)
    assert (await identify(token())).name == "ada"
    issuer.keys = key_set("RS256", "EdDSA")
    assert [(await identify(token(each))).name for each in ("RS256", "EdDSA")] == ["ada", "ada"]
    assert issuer.fetches == 2
    with pytest.raises(UnauthenticatedError):
        await identify(token())


async def test_a_withdrawn_key_ends_with_the_next_refresh_but_not_in_an_outage(issuer):
    identify = issuer.identifier(retry_seconds=1e-6, refresh_seconds=1e-6)
    issuer.status = 500
    with pytest.raises(UnavailableError):
        await identify(token())
    issuer.status = 200
    await identify(token())
    issuer.keys = key_set("RS256")
    with pytest.raises(UnauthenticatedError):
        await identify(token())
    issuer.keys = "<html>"
    assert (await identify(token("RS256"))).name == "ada"


async def test_unknown_keys_cause_one_fetch_which_blocks_nothing(issuer):
    identify = issuer.identifier()
    issuer.may_answer.clear()
    calls = asyncio.gather(*(identify(token(kid=str(n))) for n in range(20)), return_exceptions=True)
    while not issuer.fetches:
        await asyncio.sleep(0.005)
    assert not calls.done()
    issuer.may_answer.set()
    assert {type(each) for each in await calls} == {UnauthenticatedError}
    for number in range(20):
        with pytest.raises(UnauthenticatedError):
            await identify(token(kid=f"later {number}"))
    assert ((await identify(token())).name, issuer.fetches) == ("ada", 1)


async def test_keys_from_a_file(issuer, tmp_path):
    settings = {"jwks_url": None, "jwks_file": str(file := tmp_path / "keys.json"), "retry_seconds": 1e-6}
    with pytest.raises(JevGraphError, match=r"auth\.jwt\.jwks_file"):
        issuer.identifier(**settings)
    file.write_text(key_set("ES256"))
    identify = issuer.identifier(**settings)
    file.write_text(key_set("ES256", "RS256"))
    assert [(await identify(token(each))).name for each in ("ES256", "RS256")] == ["ada", "ada"]


async def test_claims_narrow_what_a_token_may_do(issuer):
    names = {
        "graphs_claim": "app.graphs",
        "access_claim": "scope",
        "owner_claim": "sub",
        "tenant_claim": "https://a.b/t",
    }
    identify = issuer.identifier(graphs=["shop", "crm"], access=["read", "write"], all_tenants_claim="staff", **names)
    caller = await identify(
        token(app={"graphs": ["shop", "hr"]}, scope="openid read", staff=True, **{"https://a.b/t": 7})
    )
    assert (caller.graphs, caller.access, caller.owner) == ({"shop"}, {"read"}, "ada")
    assert (caller.tenant, caller.all_tenants) == ("7", False)
    caller = await identify(token(staff=True))
    assert (caller.graphs, caller.access, caller.tenant, caller.all_tenants) == (set(), set(), None, True)
    for claims in (
        {},
        {"staff": "true"},
        {"staff": True, "sub": None},
        {"https://a.b/t": ["7"]},
        {"https://a.b/t": ""},
    ):
        with pytest.raises(UnauthenticatedError, match="needs the claim"):
            await identify(token(**claims))


async def test_a_token_carries_its_tenant(issuer):
    static = [
        {"token": STATIC, "graphs": ["*"], "tenant": 7},
        {"token": STATIC * 2, "graphs": ["*"], "all_tenants": True},
    ]
    authenticator = Authenticator(AuthSettings(tokens=static, **issuer.auth(tenant_claim="org")))
    for given in (STATIC, token(org="7")):
        caller = await authenticator.caller(f"Bearer {given}")
        assert (caller.tenant_for(None), caller.tenant_for("7")) == ("7", "7")
        with pytest.raises(PermissionDeniedError, match="for another tenant"):
            caller.tenant_for("8")
    assert (await authenticator.caller(f"Bearer {STATIC * 2}")).all_tenants


@pytest.mark.parametrize(
    "settings", [{"jwks_url": "http://id.test/keys"}, {"jwks_file": "keys.json"}, {"audience": ""}]
)
def test_unsafe_settings_are_refused(issuer, settings):
    with pytest.raises(ValidationError):
        AuthSettings(**issuer.auth(**settings))


@contextmanager
def mcp(folder, config):
    (folder / "config.yaml").write_text(json.dumps(config))
    command = [
        *COMMAND,
        "--config",
        folder / "config.yaml",
        "mcp",
        "--listen",
        "127.0.0.1:0",
        "--graph",
        "sample:makers",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield next(line for line in process.stderr if line.startswith("Serving")).split()[1]
        finally:
            process.terminate()


@pytest.mark.slow
def test_every_listener_takes_them(issuer, tmp_path):
    config = {"auth": issuer.auth(tenant_claim="org", all_tenants_claim="staff"), "decider": "rules"}
    with_page = {**config, "explorer_service": {"http_listen": "127.0.0.1:0"}}
    question = "Who founded Quillon Audio?"
    with (
        serve("graph", "--graph", "sample:makers", config=config) as graph,
        serve("explorer", "--graph-service", graph.address, config=with_page) as explorer,
        mcp(tmp_path, config) as mcp_url,
    ):
        page = next(line["http"] for line in explorer.logs() if line["event"] == "listening")

        def outcomes(given):
            found = []
            with Client(explorer.address, token=given) as client, Memory(graph.address, token=given) as memory:
                for call in (lambda: client.explore(question), lambda: list(memory.memories())):
                    try:
                        call()
                        found.append(200)
                    except JevGraphError as error:
                        found.append({"UNAUTHENTICATED": 401, "PERMISSION_DENIED": 403}[error.reason])
            headers = {"authorization": f"Bearer {given}", "accept": "application/json, text/event-stream"}
            posts = (
                (f"http://{page}/page/schema", {}),
                (mcp_url, {"jsonrpc": "2.0", "id": 1, "method": "ping"}),
            )
            return [*found, *(httpx.post(url, json=body, headers=headers).status_code for url, body in posts)]

        assert outcomes(token(staff=True)) == [200] * 4
        # This graph has no tenancy, so a tenant reads nothing of it. A ping reads no graph.
        assert outcomes(token(org="7")) == [403, 403, 403, 200]
        for changes in ({"exp": 1}, {"algorithm": "none", "kid": "ES256"}, {"aud": "other"}, {"key": STRANGER}):
            assert outcomes(token(staff=True, **changes)) == [401] * 4
