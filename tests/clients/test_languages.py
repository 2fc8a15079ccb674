"""The TypeScript, Go and Java examples, built as the manual says and run against live services."""

import os
import re
import subprocess

import pytest

from tests.support import namesakes
from tests.support.certificates import Authority
from tests.support.processes import ROOT, free_port, program, serve

pytestmark = pytest.mark.tools

QUESTION = "Who founded Quillon Audio?"
TOKEN = "at-least-16-characters"
BUILDS = {
    "typescript": ["npm ci --prefer-offline --no-audit --no-fund", "npm run build"],
    "go": ["go build -o bin/ ./..."],
    "java": ["mvn -q -B package"],
}


def command(language):
    folder = ROOT / "clients" / language
    if language == "typescript":
        return [program("node"), folder / "dist/explore.js"]
    if language == "java":
        return [program("java"), "-jar", folder / "target/explore.jar"]
    return [folder / "bin/explore"]


@pytest.fixture(scope="module", params=BUILDS)
def example(request):
    for name, *arguments in map(str.split, BUILDS[request.param]):
        folder = ROOT / "clients" / request.param
        built = subprocess.run([program(name), *arguments], cwd=folder, capture_output=True, text=True, timeout=600)
        assert built.returncode == 0, built.stdout + built.stderr

    def run(*arguments, token="", ca=""):
        environment = {**os.environ, "JEV_GRAPH_TOKEN": token, "JEV_GRAPH_CA": str(ca)}
        line = [*command(request.param), *arguments]
        return subprocess.run(line, capture_output=True, encoding="utf-8", env=environment, timeout=90)

    return run


@pytest.fixture(scope="module")
def graph():
    with serve("graph", "--graph", "sample:makers") as server:
        yield server.address


@pytest.fixture(scope="module")
def explorer(graph):
    with serve("explorer", "--graph-service", graph) as server:
        yield server.address


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("tls"))


@pytest.fixture(scope="module")
def secured(graph, certificates):
    config = {
        "auth": {"tokens": [{"name": "app", "token": TOKEN, "graphs": ["*"], "access": ["read"]}]},
        "explorer_service": {"tls": certificates.identity},
    }
    with serve("explorer", "--graph-service", graph, config=config) as server:
        yield server.address


def assert_answered(done):
    assert done.returncode == 0, done.stderr
    rounds = r"Round 1: nodes \+[1-9]\d*, edges \+[1-9]\d*\n(Round .*\n)*"
    result = r"Read as: .*\nRow: Chiara Voss\nAnswer: Chiara Voss \(\d\.\d\d\)\n"
    assert re.fullmatch(rounds + result + r"Stopped: STOP_REASON_SUFFICIENT\nOUTCOME_ANSWERED \(.*\)\n", done.stdout)


def assert_failed(done, pattern):
    assert (done.returncode, done.stdout) == (1, "")
    assert re.search(f"^error: {pattern}", done.stderr, re.IGNORECASE | re.MULTILINE), done.stderr
    assert not re.search(r"^\s+at ", done.stderr, re.MULTILINE), "a stack trace was printed"


def test_rounds_come_and_then_the_answer(example, explorer):
    assert_answered(example(explorer, QUESTION))


def test_a_computed_value_comes_as_a_row(example, explorer):
    assert "\nRow: 2\n" in example(explorer, "How many products does Boreal Instruments make?").stdout


@pytest.fixture(scope="module")
def staff(tmp_path_factory):
    with (
        serve("graph", "--graph", namesakes.write_namesakes(tmp_path_factory.mktemp("staff"))) as graph,
        serve("explorer", "--graph-service", graph.address) as explorer,
    ):
        yield explorer.address


def test_a_doubt_is_printed_and_a_choice_settles_it(example, staff):
    unsure = example(staff, namesakes.QUESTION).stdout
    assert ("\nDoubt: Kim Berg\n" in unsure, "\nRow:" in unsure) == (True, False)
    choice = re.search(r"^Option (\S+): .*Oslo", unsure, re.MULTILINE)[1]
    assert f"\nRow: {namesakes.SALARIES['Oslo']}\n" in example(staff, namesakes.QUESTION, choice).stdout


def test_a_refused_question_gives_the_status_and_the_servers_message(example, explorer):
    assert_failed(example(explorer, " "), f"invalid_?argument from {explorer}: .*question")


def test_an_unreachable_explorer_is_named(example):
    address = f"127.0.0.1:{free_port()}"
    assert_failed(example(address, QUESTION), f"unavailable from {address}: .*refused")


def test_missing_arguments_give_the_usage(example):
    done = example()
    assert done.returncode == 2
    assert "usage: explore HOST:PORT QUESTION" in done.stderr


def test_a_missing_ca_file_is_named(example, explorer, tmp_path):
    assert_failed(example(explorer, QUESTION, ca=tmp_path / "absent.pem"), "cannot read JEV_GRAPH_CA: .*absent.pem")


def test_a_token_over_tls_is_accepted(example, secured, certificates):
    assert_answered(example(secured, QUESTION, token=TOKEN, ca=certificates.ca_file))


def test_a_wrong_token_is_refused(example, secured, certificates):
    done = example(secured, QUESTION, token="not-the-configured-token", ca=certificates.ca_file)
    assert_failed(done, f"unauthenticated from {secured}: ")


def test_a_server_from_another_authority_is_not_trusted(example, secured, tmp_path):
    done = example(secured, QUESTION, token=TOKEN, ca=Authority(tmp_path).ca_file)
    assert_failed(done, f".* from {secured}: .*(certificat|trust)")


@pytest.mark.parametrize("example", ["typescript"], indirect=True)
def test_typescript_adds_and_recalls_a_memory(example, tmp_path):
    with serve("graph", "--graph", tmp_path / "memory.db", "--writable") as server:
        script = ROOT / "clients/typescript/dist/remember.js"
        line = [program("node"), script, server.address, "ana", "Works as a dentist.", "What is her job?"]
        assert subprocess.check_output(line, text=True, timeout=90).endswith(" [User] Works as a dentist.\n")
