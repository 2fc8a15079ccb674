import json
import subprocess
import sys
import tomllib
from zipfile import ZipFile

import pytest

from tests.support.graphs import DEMO_QUESTION
from tests.support.processes import ROOT, serve

pytestmark = pytest.mark.slow

UV = [sys.executable, "-m", "uv"]
CLIENT = ROOT / "clients/python"
STREAMING = """
import sys
import jev_graph.memory
from jev_graph import Client, InvalidArgumentError, Result

with Client(sys.argv[1]) as client:
    events = []
    for event in client.stream(sys.argv[2]):
        print(event.WhichOneof(event.DESCRIPTOR.oneofs[0].name))
        events.append(event)
    print(Result.from_events(events).answers[0].text)
    try:
        client.explore(" ")
    except InvalidArgumentError as error:
        print(error.reason)
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run(
        [sys.executable, "-m", "build", "--installer=uv", "--outdir", folder, ROOT], check=True, capture_output=True
    )
    (built,) = folder.glob("*.whl")
    return built


def contents(wheel):
    with ZipFile(wheel) as archive:
        return sorted(archive.namelist())


def environment(folder, requirement):
    """A new environment that holds only the requirement. Gives its interpreter."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "venv"], check=True)
    python = folder / "venv/bin/python"
    subprocess.run([*UV, "pip", "install", "-q", "--python", python, requirement], check=True, cwd=folder)
    return python


def test_a_plain_install_outside_the_checkout_answers_the_demo_question(tmp_path, wheel):
    scripts = environment(tmp_path, wheel).parent
    command = [scripts / "jev-graph", "explore", DEMO_QUESTION, "--graph", "sample:makers"]
    output = subprocess.check_output(command, text=True, cwd=tmp_path)
    assert "1. Aldmoor Polytechnic" in output
    assert "degraded" not in output
    command = [scripts / "jev-graph", "explore", "How many suppliers are there?", "--graph", "sample:shop", "--json"]
    assert json.loads(subprocess.check_output(command, cwd=tmp_path))["table"]["rows"] == [[4]]
    (tmp_path / "plants.csv").write_text("name,height_cm\nFern,40\nPalm,210\nMoss,2\n")
    command = [scripts / "jev-graph", "explore", "How many plants are there?", "--graph", "plants.csv", "--json"]
    assert json.loads(subprocess.check_output(command, cwd=tmp_path))["table"]["rows"] == [[3]]


def test_an_install_from_git_gets_the_same_files(tmp_path, wheel):
    command = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", f"git+{ROOT.as_uri()}"]
    subprocess.run(command, check=True, cwd=tmp_path)
    assert contents(tmp_path / wheel.name) == contents(wheel)


def test_the_client_alone_is_light_and_streams_an_answer_from_running_services(tmp_path):
    python = environment(tmp_path, CLIENT)
    listed = subprocess.check_output([*UV, "pip", "list", "--python", python, "--format", "json"])
    names = {package["name"] for package in json.loads(listed)}
    assert "jev-graph-client" in names
    assert len(names) <= 8, names

    with (
        serve("graph", "--graph", "sample:makers") as graph,
        serve("explorer", "--graph-service", graph.address) as explorer,
    ):
        command = [python, "-I", "-W", "error", "-c", STREAMING, explorer.address, DEMO_QUESTION]
        first, *_, last, answer, refusal = subprocess.check_output(command, text=True, cwd=tmp_path).splitlines()
    assert (first, last, answer, refusal) == ("run_started", "run_finished", "Aldmoor Polytechnic", "EMPTY_QUESTION")


def test_the_clients_workflow_extra_reads_and_checks_a_workflow(tmp_path):
    python = environment(tmp_path, f"{CLIENT}[workflow]")
    code = (
        "import sys; from jev_graph.workflow import check, load; w = load(sys.argv[1]); print(len(w.nodes), check(w))"
    )
    command = [python, "-I", "-c", code, ROOT / "examples/repair-desk/workflow.yaml"]
    assert subprocess.check_output(command, text=True, cwd=tmp_path) == "3 []\n"


def test_the_client_has_the_version_and_the_floors_of_the_full_distribution():
    full, client = (tomllib.loads((folder / "pyproject.toml").read_text())["project"] for folder in (ROOT, CLIENT))
    assert (client["version"], client["requires-python"]) == (full["version"], full["requires-python"])
    assert {*client["dependencies"], *client["optional-dependencies"]["workflow"]} <= {*full["dependencies"]}


@pytest.mark.parametrize("platform", ["linux", "windows"])
def test_it_resolves_beside_the_packages_that_its_users_have(platform):
    neighbours = "transformers>=5\nsentence-transformers>=5\nlitellm>=1.80\nautogen-core>=0.7\n"
    command = [*UV, "pip", "compile", "-q", ROOT / "pyproject.toml", "-", "--python-platform", platform]
    pins = subprocess.check_output(command, input=neighbours, text=True)
    assert ("uvloop==" in pins) == (platform != "windows")
