"""The compose file, as docker-compose reads it. Nothing here needs a Docker engine."""

import json
import os
from pathlib import Path

import pytest
import yaml

from jev_graph import Client, UnauthenticatedError
from tests.deploy.tooling import ANSWER, QUESTION, TOKEN, call, output
from tests.support.processes import ROOT, serve

pytestmark = pytest.mark.tools


def compose(*flags, **env):
    file = ROOT / "deploy/compose.yaml"
    return call("docker-compose", "-f", file, "--env-file", os.devnull, *flags, "config", "--format", "json", env=env)


def services(*flags, **env):
    done = compose(*flags, JEV_GRAPH_TOKEN=TOKEN, **env)
    assert not done.stderr
    return json.loads(output(done))["services"]


def test_a_token_must_be_given():
    done = compose()
    assert done.returncode != 0
    assert "JEV_GRAPH_TOKEN" in done.stderr


def test_neo4j_comes_only_with_its_profile_and_shares_its_password_with_the_graph_service():
    assert set(services()) == {"graph", "explorer"}
    found = services("--profile", "neo4j", NEO4J_PASSWORD="horse-7")
    assert found["neo4j"]["environment"]["NEO4J_AUTH"] == "neo4j/horse-7"
    assert found["graph"]["environment"]["NEO4J_PASSWORD"] == "horse-7"
    assert "horse-7" not in json.dumps(found["explorer"])


def test_every_port_is_published_on_loopback_only():
    found = services("--profile", "neo4j")
    assert {port["host_ip"] for service in found.values() for port in service["ports"]} == {"127.0.0.1"}


def test_the_services_start_from_their_commands_and_answer(tmp_path):
    found = services()

    def started(name, *flags):
        service = found[name]
        assert Path(service["build"]["context"], service["build"]["dockerfile"]).is_file()
        env = {**service["environment"], "JEV_GRAPH_CACHE": str(tmp_path)}
        mounted = {volume["target"]: volume["source"] for volume in service["volumes"]}
        config = yaml.safe_load(Path(mounted[env.pop("JEV_GRAPH_CONFIG")]).read_text())
        # The last of a repeated flag counts.
        loopback = ("--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0")
        return serve(*service["command"][1:], *loopback, *flags, config=config, env=env)

    with started("graph") as graph, started("explorer", "--graph-service", graph.address) as explorer:
        with Client(explorer.address, token=TOKEN) as client:
            assert client.explore(QUESTION).answers[0].text == ANSWER
        with Client(explorer.address) as client, pytest.raises(UnauthenticatedError):
            client.explore(QUESTION)
