"""What holds of every format, and the text format's budget."""

import os
from dataclasses import replace

import pytest

from jev_graph import FailedPreconditionError, InvalidArgumentError, Result
from jev_graph._exports import SUFFIXES
from jev_graph_app import explore
from tests.exports.graphs import HOSTILE, crowd_records, shown, whole


@pytest.fixture(scope="module")
def cut():
    result = whole(crowd_records(), max_depth=2, max_nodes=40)
    return replace(result, stats=replace(result.stats, degraded_decisions=1))


@pytest.mark.parametrize("format", SUFFIXES)
def test_an_export_holds_nothing_that_a_terminal_would_obey(hostile, format):
    for line in hostile.export(format).split("\n"):
        assert shown(line) == line


@pytest.mark.parametrize("format", SUFFIXES)
def test_the_suffix_chooses_the_format_and_one_file_is_written(hostile, format, tmp_path):
    path = tmp_path / "new" / f"result{SUFFIXES[format]}"
    hostile.save(path)
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == hostile.export(format).encode()


@pytest.mark.parametrize("format", SUFFIXES)
def test_a_run_that_broke_off_can_be_exported(hostile, format):
    for count in range(len(hostile.events)):
        assert "interrupted" in Result.from_events(hostile.events[:count]).export(format).lower()


@pytest.mark.parametrize("format", ["mermaid", "cypher", "text"])
def test_a_cut_or_degraded_result_says_so(cut, format):
    assert "The result was cut by max" in cut.export(format)
    assert "a fallback made 1 of the decisions" in cut.export(format)


def test_a_failed_write_leaves_the_old_file_alone(hostile, tmp_path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "result.json"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(FailedPreconditionError, match="No space left"):
        hostile.save(path)
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]


def test_bad_arguments_are_named(hostile, tmp_path):
    with pytest.raises(InvalidArgumentError, match="unknown format 'dot'; the formats are json"):
        hostile.export("dot")
    with pytest.raises(InvalidArgumentError, match=r"'result\.dot' names no format"):
        hostile.save(tmp_path / "result.dot")
    with pytest.raises(InvalidArgumentError, match="over the limit of 1,000; only text is cut"):
        hostile.export("html", max_bytes=1_000)
    with pytest.raises(InvalidArgumentError, match="at least 256"):
        hostile.export("text", max_bytes=255)


def test_text_keeps_each_fact_on_its_line(hostile):
    lines = hostile.export("text", max_bytes=100_000).split("\n")
    for name in map(shown, HOSTILE):
        assert any(line.startswith(f"- Hub -{name}-> {name} {{") for line in lines)


def test_text_fits_any_budget_and_says_what_it_cut(hostile, cut):
    for result in (hostile, cut):
        for most in range(256, 3_000, 37):
            text = result.export("text", max_bytes=most)
            assert len(text.encode()) <= most
            assert "This text was cut to fit" in text
            assert text.endswith("The walk stopped as max_depth_reached.\n")


def test_only_the_rounds_page_names_nodes_that_the_result_lacks(tmp_path):
    demo = explore("Who founded Quillon Audio?", graph="sample:makers", decider="probe", max_nodes=3)
    visited = {each.node.id for event in demo.events for each in event.subgraph_updated.nodes}
    others = visited - {node.id for node in demo.nodes} - {seed.node_id for seed in demo.seeds}
    assert others
    for name, named in (("a.html", set()), ("a.rounds.html", others)):
        demo.save(tmp_path / name)
        assert {node_id for node_id in others if f'"{node_id}"' in (tmp_path / name).read_text()} == named
