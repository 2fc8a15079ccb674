"""The real services, started from what the chart gives their pods. Only paths and addresses are changed."""

from base64 import b64decode
from contextlib import contextmanager

import pytest
import yaml

from jev_graph import Client, Tls, UnauthenticatedError, UnavailableError
from jev_graph_app._config import load_config
from service_runtime.serving.server import check_exposure
from tests.deploy.tooling import (
    ANSWER,
    NAMESPACE,
    QUESTION,
    SAMPLE,
    TOKEN,
    WRITER,
    certificate,
    config,
    output,
    pod,
    render,
    tls,
)
from tests.support.processes import eventually, run, serve
from tests.support.sql_servers import PASSWORD, Postgres, running

pytestmark = pytest.mark.tools

NO_TOKENS = {"config": None, "secrets": None}


def contents(objects, kind, name):
    data = objects[kind, name.removeprefix("jev-graph-")]["data"]
    return {key: b64decode(value).decode() if kind == "Secret" else value for key, value in data.items()}


def unpack(objects, service, root):
    """Puts the pod's volumes under `root`, and gives its configuration file and its environment."""
    spec = pod(objects, service)["spec"]
    (container,), volumes = spec["containers"], {volume["name"]: volume for volume in spec["volumes"]}
    mounts = container["volumeMounts"]
    for mount in mounts:
        volume, folder, files = volumes[mount["name"]], root / mount["mountPath"].lstrip("/"), {}
        if "configMap" in volume:
            files = contents(objects, "ConfigMap", volume["configMap"]["name"])
        elif "secret" in volume:
            files = contents(objects, "Secret", volume["secret"]["secretName"])
            if items := volume["secret"].get("items"):
                files = {item["path"]: files[item["key"]] for item in items}
        folder.mkdir(parents=True)
        for name, text in files.items():
            (folder / name).write_text(text)
    flag, path, *command = container["args"]
    assert (flag, command) == ("--config", ["serve", service])
    file = root / path.lstrip("/")
    file.write_text(file.read_text().replace(": /", f": {root}/"))
    sources = (contents(objects, "Secret", source["secretRef"]["name"]) for source in container.get("envFrom", []))
    return file, {name: value for source in sources for name, value in source.items()}


@contextmanager
def started(objects, service, folder, *arguments):
    file, env = unpack(objects, service, folder / service)
    with serve(service, *arguments, config=yaml.safe_load(file.read_text()), env=env) as server:
        (container,) = pod(objects, service)["spec"]["containers"]
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            request = container[probe]["httpGet"]
            assert request["port"] == "admin"
            eventually(lambda path=request["path"]: server.get(path).status_code == 200)
        yield server


@contextmanager
def explorer_of(objects, folder):
    with (
        started(objects, "graph", folder) as graph,
        started(objects, "explorer", folder, "--graph-service", f"dns:///{graph.address}") as explorer,
    ):
        yield explorer.address


def client_tls(folder, with_certificate):
    for name, text in certificate("app").items():
        (folder / name).write_text(text)
    identity = (str(folder / "cert"), str(folder / "key")) if with_certificate else ()
    return Tls(str(folder / "ca"), *identity, server_name=f"jev-graph-explorer.{NAMESPACE}.svc")


def ask(address, **credentials):
    with Client(address, **credentials) as client:
        return client.explore(QUESTION).answers[0].text


@pytest.mark.parametrize("secured", [False, True], ids=["plain", "tls"])
def test_the_services_answer_a_caller_with_a_token(secured, tmp_path):
    trust = client_tls(tmp_path, with_certificate=False) if secured else None
    with explorer_of(render(SAMPLE, tls(mutual=False) if secured else {}), tmp_path) as address:
        assert ask(address, token=TOKEN, tls=trust) == ANSWER
        with pytest.raises(UnauthenticatedError):
            ask(address, tls=trust)


def test_the_services_answer_a_caller_with_a_certificate(tmp_path):
    with explorer_of(render(SAMPLE, NO_TOKENS, tls(mutual=True)), tmp_path) as address:
        assert ask(address, tls=client_tls(tmp_path, with_certificate=True)) == ANSWER
        with pytest.raises(UnavailableError):
            ask(address, tls=client_tls(tmp_path, with_certificate=False))


def test_the_services_answer_from_postgresql_with_its_password_in_a_secret(tmp_path):
    with running(Postgres) as server:
        source = server.sample().fill({"boats": ("name text PRIMARY KEY", [("Gull",), ("Tern",)])}).source
        objects = render({"graph": {"config": {"store": {"source": "env:DB_URL"}}, "secrets": {"DB_URL": source}}})
        assert PASSWORD not in str(config(objects, "graph"))
        with explorer_of(objects, tmp_path) as address, Client(address, token=TOKEN) as client:
            assert client.explore("How many boats are there?").table.rows == [[2]]


def test_a_writable_store_is_created_on_its_volume(tmp_path):
    with started(render(WRITER), "graph", tmp_path):
        assert (tmp_path / "graph/data/graph.db").is_file()


def test_services_that_are_allowed_to_be_open_may_listen_beyond_loopback():
    objects = render(SAMPLE, NO_TOKENS, {"allowUnauthenticated": True})
    for service in ("graph", "explorer"):
        settings = getattr(load_config(config(objects, service)), f"{service}_service")
        assert settings.allow_unauthenticated
        check_exposure(settings.listen, settings, has_tokens=False)


def test_the_config_command_reads_each_services_settings_and_secrets(tmp_path):
    store = {"source": "neo4j://db:7687", "password": "env:PASSWORD", "writable": True}
    graph = {"config": {"graphs": {"main": store}}, "secrets": {"PASSWORD": "horse-7"}}
    explorer = {"config": {"limits": {"max_input_tokens": 20_000_000}}, "secrets": {"TYPESAFE_API_KEY": "key-7"}}
    objects, shown = render({"graph": graph, "explorer": explorer}), {}
    for service in ("graph", "explorer"):
        file, env = unpack(objects, service, tmp_path / service)
        shown[service] = yaml.safe_load(output(run("--config", file, "config", env=env)))
    assert shown["graph"]["graphs"]["main"]["password"]
    assert not shown["graph"]["jev"]["api_key"]
    assert shown["explorer"]["jev"]["api_key"]
    assert shown["explorer"]["limits"]["max_input_tokens"] == 20_000_000
