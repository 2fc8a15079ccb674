import pytest

from explorer_service import Branch, Group, Scores, Thresholds, assemble
from explorer_service.walk.branch import Reach
from jev_graph import Seed, Step

A, B, C = (Step(name, "out") for name in "abc")


def branch(number=0, nodes="x", **fields):
    groups = [Group(step, 1, 1) for step in (A, B, C)]
    return Branch(number, Seed("s", 1), {node: Reach(1, 1) for node in nodes}, groups=groups, **fields)


@pytest.mark.parametrize(("score", "action"), [(0.5, "continue"), (0.49, "stop")])
def test_the_walk_continues_at_the_threshold(score, action):
    assert assemble([branch()], Scores(score), Thresholds()).action == action


@pytest.mark.parametrize(
    ("scores", "steps"),
    [((0.7, 0.69, 0.1), [A]), ((0.31, 0.69, 0.3), [B, A]), ((0.3, 0, 0), []), ((0.8, 0.8, 0.9), [C, A, B])],
)
def test_a_non_empty_allow_list_wins_and_otherwise_only_denied_steps_are_dropped(scores, steps):
    allow = {(0, step): score for step, score in zip((A, B, C), scores, strict=True)}
    assert [e.step for e in assemble([branch()], Scores(1, allow), Thresholds()).expansions] == steps


def test_ambiguous_nodes_are_not_expanded_and_unasked_ones_take_their_branchs_score():
    scores = Scores(1, {(0, A): 1}, {(0, "w"): 0.55, (0, "x"): 0.6, (0, "y"): 0.2})
    assert assemble([branch(nodes="wxyz", score=0.9)], scores, Thresholds()).expansions[0].node_ids == ["z", "x"]
    assert assemble([branch(nodes="wxyz", score=0.4)], scores, Thresholds()).expansions[0].node_ids == ["x"]


def test_the_beam_keeps_the_best_geometric_means_and_survives_a_zero():
    frontier = [branch(0, step_scores=(0.0,)), branch(1, step_scores=(0.5,)), branch(2, step_scores=(0.8,))]
    scores = Scores(1, {(0, A): 1, (1, A): 0.98, (2, A): 0.8})
    kept = assemble(frontier, scores, Thresholds(beam=2)).expansions
    assert [(expansion.branch, expansion.score) for expansion in kept] == [(2, 0.8), (1, 0.7)]
