"""Runs each page's `sh` and `python` blocks in order, as one script, in a folder with what the page supposes."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from jev_graph_app._config import load_config
from tests.docs.pages import PAGES, blocks
from tests.support.chat import KEY, ChatServer
from tests.support.graphs import DEMO_QUESTION
from tests.support.processes import ROOT, free_port, program, run
from tests.workflows.desk import generator

pytestmark = pytest.mark.slow
MY_STORE = """
from tests.support.graphs import store as in_memory

@pytest.fixture(autouse=True)
async def closing(store):
    yield
    await store.close()

async def my_store_holding(found):
    return in_memory(*found)
"""


def chat_model(request):
    prompt = request["messages"][0]["content"]
    if "This is one part of a procedure" in prompt:
        return '{"duty": "Helps."}'
    if "::TO::" not in prompt or "Equip this node" in prompt:
        return generator(request)
    if "opening hours" in prompt:
        return "Closed. ::TO::end::" if "Sunday" in request["messages"][-1]["content"] else "When? ::TO::user::"
    return "::TO::answer::" if "wants something repaired" in prompt else "Boreal Instruments. ::TO::end::"


def furnish(folder):
    shutil.copytree(ROOT / "examples", folder / "examples")
    shutil.copy(ROOT / "config.example.yaml", folder)
    files = {
        "nodes.csv": "id,name\na,Ann\n",
        "edges.csv": "source,type,target\na,knows,b\n",
        "more/other.tsv": "b\tknows\tc\n",
        "graph.ttl": "<urn:x:a> <urn:x:knows> <urn:x:b> .\n",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


def step(number, language, text, folder):
    if language == "sh":
        # `make test` is what runs this, and `make demo` has its own test.
        return re.sub(r"^make .*", "", text, flags=re.M)
    under_pytest = "import pytest" in text
    (folder / f"block_{number}.py").write_text(text + MY_STORE * under_pytest)
    return f"{'pytest -q --asyncio-mode=auto' if under_pytest else 'python'} block_{number}.py"


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh", "python")], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, request):
    furnish(tmp_path)
    path = [Path(sys.executable).parent, Path(program("grpcurl")).parent, os.environ["PATH"]]
    env = {**os.environ, "PATH": os.pathsep.join(map(str, path)), "PYTHONPATH": str(ROOT), "JEV_GRAPH_CHAT_KEY": KEY}
    examples = blocks(page, "sh", "python")
    if page.name == "api.md":
        examples.insert(0, blocks(page.with_name("operations.md"), "sh")[0])
    with ChatServer(chat_model) as chat:
        places = {f"127.0.0.1:{port}": f"127.0.0.1:{free_port()}" for port in (50051, 50052, 9051, 9052, 8080)}
        places |= {"http://localhost:11434": chat.url}
        if any("neo4j://" in text for _, text in examples):
            neo4j = request.getfixturevalue("neo4j")
            places["neo4j://localhost:7687"] = neo4j.url
            env |= neo4j.env
        pattern = re.compile("|".join(map(re.escape, places)))
        examples = [(language, pattern.sub(lambda found: places[found[0]], text)) for language, text in examples]
        script = "\n".join(step(number, *example, tmp_path) for number, example in enumerate(examples))
        script = re.sub("jev-graph ui ", lambda _: f"jev-graph ui --port {free_port()} ", script)
        with (
            (tmp_path / "output").open("w") as output,
            subprocess.Popen(
                ["bash", "-exc", script],
                cwd=tmp_path,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            ) as shell,
        ):
            try:
                shell.wait(180)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(shell.pid, signal.SIGKILL)
    said = (tmp_path / "output").read_text()
    # What runs in the background fails only by what it prints.
    assert (shell.returncode, re.findall(r"^(?:Error:|Traceback).*", said, re.M)) == (0, []), said[-3_000:]


def test_the_demo_prints_what_the_readme_shows():
    asked = re.findall(r"\$\(call ASK,(\w+),(.*)\)", (ROOT / "Makefile").read_text())
    runs = (f"> {text}\n{run('explore', text, '--graph', f'sample:{name}', '--quiet').stdout}" for name, text in asked)
    # The encoder's last digits differ between processors, and so may the order of options that are nearly tied.
    shown, printed = (
        re.sub(r"\(\d\.\d\d\)|Stopped: .*|Nearest reading: .*|.*\[--choose .*", "", text).split()
        for text in (blocks(PAGES[0], "text")[0][1], "".join(runs))
    )
    assert (shown, asked[0][1]) == (printed, DEMO_QUESTION)


@pytest.mark.parametrize("name", ["operations.md", "exploration.md"])
def test_the_configuration_examples_load(name, tmp_path, monkeypatch):
    for variable in ("SHOP_TOKEN", "PIPELINE_TOKEN"):
        monkeypatch.setenv(variable, f"{variable}-0123456789")
    examples = blocks(ROOT / "docs" / name, "yaml")
    assert examples
    for _, text in examples:
        (tmp_path / "c.yaml").write_text(text)
        assert load_config(tmp_path / "c.yaml") != load_config(None)
