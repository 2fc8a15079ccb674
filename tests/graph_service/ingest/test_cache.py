"""The index of a file: made again when it is damaged, and followed when the file changes."""

import os
import subprocess
import sys

import pytest

from graph_service.stores.sqlite.drafts import draft_in
from jev_graph_app import Session, explore
from tests.support.graphs import texts
from tests.support.processes import eventually

QUESTION = "What does Orla wear?"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("JEV_GRAPH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "graphs"


@pytest.mark.parametrize("kept", [0, 50, 4_096, -1, -4_096])
@pytest.mark.parametrize(
    ("name", "text"), [("g.tsv", "Orla\twears\tHat\n"), ("t.csv", "name,wears\nOrla,Hat\nBo,Cap\n")]
)
def test_a_truncated_index_is_made_again(tmp_path, cache, name, text, kept):
    (graph := tmp_path / name).write_text(text)
    explore(QUESTION, graph=graph, decider="rules")
    (index,) = cache.glob("*.sqlite")
    os.truncate(index, kept % index.stat().st_size)
    assert texts(explore(QUESTION, graph=graph, decider="rules")) == ["Hat"]


def test_a_killed_build_is_cleared_away_and_a_living_one_is_not(tmp_path):
    script = """import os, pathlib, sys
from graph_service.stores.sqlite.drafts import draft_in
with draft_in(pathlib.Path(sys.argv[1])) as draft:
    draft.touch()
    os._exit(0)"""
    with draft_in(tmp_path) as living:
        living.touch()
        subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
        assert len([*tmp_path.iterdir()]) == 2
        with draft_in(tmp_path):
            pass
        assert [*tmp_path.iterdir()] == [living.parent]


def test_a_running_service_follows_its_file_and_keeps_the_last_good_version(tmp_path, cache):
    (graph := tmp_path / "g.tsv").write_text("Orla\twears\tHat\n")

    def save(text):
        """In one step: on a busy machine, an emptied file could last for two looks."""
        (draft := tmp_path / "draft").write_text(text)
        draft.replace(graph)

    with Session(graph, decider="rules", config={"store": {"watch_seconds": 0.02}}) as session:
        assert texts(session.explore(QUESTION)) == ["Hat"]
        save("Orla\twears\tBoat\n")
        eventually(lambda: texts(session.explore(QUESTION)) == ["Boat"])
        save("Orla\twears\tCar\nbroken\tline\n")
        (warning,) = eventually(lambda: session.explore(QUESTION).warnings)
        assert ("earlier version" in warning, texts(session.explore(QUESTION))) == (True, ["Boat"])
        save("Orla\twears\tCar\n")
        eventually(lambda: texts(session.explore(QUESTION)) == ["Car"])
        assert not session.explore(QUESTION).warnings
