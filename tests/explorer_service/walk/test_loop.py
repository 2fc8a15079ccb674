import asyncio
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explorer_service import Decision, Expansion, Scores, Target, Thresholds, assemble
from jev_graph import Edge, InvalidArgumentError, JevGraphError, Node, NotFoundError, Result, Step
from jev_graph_app import Session, explore
from tests.support.graphs import assert_sound, edges, store, texts

CHAIN = edges(*(f"n{i}|next|n{i + 1}" for i in range(9)))


class Follows:
    """Takes the given steps from every seed, and believes where they end."""

    def __init__(self, *steps):
        self.steps = steps

    def decide(self, context):
        depth = len(context.frontier[0].steps)
        if depth >= len(self.steps):
            return Decision("stop", scores=Scores(0, answer={Target(branch.id): 0.9 for branch in context.frontier}))
        return Decision("continue", [Expansion(b.id, self.steps[depth], list(b.reached)) for b in context.frontier])


@pytest.mark.parametrize(
    ("reason", "records", "config", "options", "rounds"),
    [
        ("sufficient", CHAIN, {}, {"probe_score": 0.1}, 1),
        ("budget_exhausted", CHAIN, {}, {"max_visited": 2, "max_depth": 1}, 1),
        ("max_depth_reached", CHAIN, {}, {"max_depth": 2, "max_rounds": 2}, 2),
        ("max_rounds_reached", CHAIN, {}, {"max_rounds": 3}, 3),
        ("frontier_empty", [Node("n0")], {}, {}, 1),
        ("frontier_empty", [*CHAIN, *edges("a|other|b")], {}, {"relations": ["other"]}, 1),
        ("empty_expand", CHAIN, {}, {"probe_score": 0.55}, 1),
        ("stalled", CHAIN[:1], {}, {"max_depth": 9}, 3),
        ("stalled", CHAIN[:1], {"exploration": {"stall_rounds": 1}}, {}, 2),
    ],
)
def test_stop_reasons(reason, records, config, options, rounds):
    result = explore("n0", graph=store(*records), decider="probe", config=config, **options)
    assert (result.stop_reason, result.stats.rounds) == (reason, rounds)
    assert result.answers
    assert_sound(result)


@pytest.mark.parametrize("reason", ["deadline", "interrupted"])
def test_a_run_cut_short_still_gives_what_it_found(reason):
    class Stalls(Follows):
        async def decide(self, context):
            if context.round == 2:
                if reason == "interrupted":
                    session._explorer._interrupt()
                await asyncio.sleep(60)
            return super().decide(context)

    with Session(store(*CHAIN), decider=Stalls(Step("next", "out"))) as session:
        result = session.explore("next of n0", timeout_seconds=1 if reason == "deadline" else 30)
    assert (result.stop_reason, texts(result), result.truncated) == (reason, ["n1"], True)


def test_events_are_numbered_and_in_order():
    with Session(store(*CHAIN), decider="probe") as session:
        events = list(session.stream("n0", max_depth=1))
    kinds = "run_started seeds_resolved subgraph_updated decision_received subgraph_updated round_finished"
    assert [e.WhichOneof("kind") for e in events] == [*kinds.split(), "decision_received", "result", "run_finished"]
    assert [event.sequence for event in events] == list(range(1, 10))
    assert len({event.run_id for event in events}) == 1
    assert events[6].decision_received.answer_only
    cancelled = Result.from_events(events[:6])
    assert (cancelled.stop_reason, [node.id for node in cancelled.nodes]) == ("interrupted", ["n0", "n1"])


def test_a_path_may_return_to_its_seed():
    up, down = Step("mother", "out"), Step("mother", "in")
    alone, twins = edges("Ann|mother|Eve"), edges("Ann|mother|Eve", "Bo|mother|Eve")
    result = explore("Ann", graph=store(*alone), decider=Follows(up, down))
    assert result.answers[0].paths[0].node_ids == ("Ann", "Eve", "Ann")
    assert texts(explore("Ann", graph=store(*twins), decider=Follows(up, down))) == ["Bo"]


def test_over_the_cap_what_another_seed_reached_comes_first():
    graph = store(*edges(*(f"p{n:03}|in|Crowd" for n in range(300)), "p299|in|Quartet", "solo|in|Quartet"))
    config = {"exploration": {"group_cap": 5}}
    result = explore("who is in Crowd and in Quartet?", graph=graph, decider=Follows(Step("in", "in")), config=config)
    assert texts(result) == ["p299"]
    assert {path.node_ids[0] for path in result.answers[0].paths} == {"Crowd", "Quartet"}
    assert (result.truncated, result.cuts[0].limit) == (True, "group_cap")


def test_max_nodes_bounds_the_result_and_says_what_it_cut():
    graph = store(*edges(*(f"Hub|has|leaf{n}" for n in range(30))))
    result = explore("Hub", graph=graph, decider=Follows(Step("has", "out")), max_nodes=5)
    assert (len(result.nodes), len(result.answers), result.stats.visited_nodes) == (5, 4, 31)
    assert result.cuts[0].detail == "4 of 30 answers fit with their paths"


def test_the_callers_filter_wins_over_any_decider():
    records = [
        Node("open", ("Public",)),
        Node("shut", ("Secret",)),
        *edges("Hub|has|open", "Hub|has|shut", "Hub|hides|x"),
    ]
    with Session(store(*records), decider=Follows(Step("hides", "out"))) as session:
        assert session.explore("Hub", exclude_relations=["hides"]).stop_reason == "empty_expand"
        for wanted in ({"labels": ["Public"]}, {"exclude_labels": ["Secret"], "relations": ["has"]}):
            assert {node.id for node in session.explore("Hub", decider="probe", **wanted).nodes} == {"Hub", "open"}
        with pytest.raises(NotFoundError) as raised:
            session.explore("shut", exclude_labels=["Secret"])
        assert "shut" not in raised.value.message


def test_a_faulty_decider_fails_the_run_without_leaking_its_text():
    class Faulty:
        def decide(self, context):
            raise RuntimeError("hunter2")

    with pytest.raises(JevGraphError, match="unexpected RuntimeError") as raised:
        explore("n0", graph=store(*CHAIN), decider=Faulty())
    assert "hunter2" not in raised.value.message


def test_a_result_over_4_mib_arrives_in_parts():
    leaves = [Node(f"leaf{n}", properties={"blob": [n] * 3 + ["x" * 900_000]}) for n in range(6)]
    graph = store(*leaves, *edges(*(f"Hub|has|{leaf.id}" for leaf in leaves)))
    result = explore("Hub", graph=graph, decider=Follows(Step("has", "out")))
    assert {node.id: node.properties for node in result.nodes if node.depth} == {
        leaf.id: leaf.properties for leaf in leaves
    }


@pytest.mark.parametrize(
    ("question", "options", "error", "reason", "said"),
    [
        (" ", {}, InvalidArgumentError, "EMPTY_QUESTION", "empty"),
        ("Stokkhoolmen", {}, NotFoundError, "NO_SEED", "nearest names are 'Stockholm'"),
        ("Boreal", {"graph": "nope"}, NotFoundError, "UNKNOWN_GRAPH", "'default'"),
        ("Boreal", {"seed_ids": ["nobody"]}, NotFoundError, "UNKNOWN_SEED", "'nobody'"),
        ("Boreal", {"relations": ["made by"]}, InvalidArgumentError, "UNKNOWN_RELATION", "did you mean 'MADE_BY'"),
        ("Boreal", {"labels": ["Persn"]}, InvalidArgumentError, "UNKNOWN_LABEL", "did you mean 'Person'"),
        ("Boreal", {"decider": "locla"}, InvalidArgumentError, "UNKNOWN_DECIDER", "did you mean 'local'"),
        ("Boreal", {"decider": "jev"}, JevGraphError, "JEV_NOT_CONFIGURED", "TYPESAFE_API_KEY"),
        (
            "x" * 8_193,
            {},
            InvalidArgumentError,
            "LIMIT_EXCEEDED",
            "max_question_bytes is 8,193, over the limit of 8,192",
        ),
        ("Boreal", {"max_nodes": 5_001}, InvalidArgumentError, "LIMIT_EXCEEDED", "max_nodes is 5,001"),
        ("Boreal", {"max_depth": 0}, InvalidArgumentError, "INVALID_REQUEST", "max_depth"),
        ("Boreal", {"max_depth": -1}, InvalidArgumentError, "INVALID_REQUEST", "max_depth"),
        ("Boreal", {"timeout_seconds": float("nan")}, InvalidArgumentError, "INVALID_REQUEST", "timeout_seconds"),
        ("Boreal", {"relations": "MADE_BY"}, InvalidArgumentError, "INVALID_REQUEST", "list"),
        ("bad \udcff", {}, InvalidArgumentError, "INVALID_REQUEST", "question"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_bad_requests_get_a_reason_and_a_clear_message(makers, question, options, error, reason, said):
    with pytest.raises(error) as raised:
        makers.explore(question, **options)
    assert raised.value.reason == reason
    assert said in raised.value.message


def test_given_seeds_replace_the_lookup(makers):
    result = makers.explore("who founded it?", seed_ids=["quill"])
    assert ([seed.match for seed in result.seeds], texts(result)) == (["given"], ["Chiara Voss"])


class RandomScores:
    def __init__(self, seed):
        self.seed = seed

    def decide(self, context):
        random, frontier = Random(f"{self.seed} {context.round} {context.answer_only}"), context.frontier

        def score():
            return random.choice([0, 0.3, 0.5, 0.7, 1, 1, random.random()])

        scores = Scores(
            max(score(), score()),
            {(branch.id, group.step): score() for branch in frontier for group in branch.groups},
            {(branch.id, node_id): max(score(), score()) for branch in frontier for node_id in branch.reached},
            {target: score() for branch in frontier for target in (Target(branch.id), *context.properties(branch))},
        )
        return assemble(frontier, scores, Thresholds(beam=4))


IDS = st.sampled_from(["a", "b", "c", "a:b", "b:c", "d", "e", "f", "g", "北", "h h", "i"])


@settings(max_examples=120)
@given(
    st.lists(
        st.tuples(IDS, st.sampled_from(["r", "r:a", "s"]), IDS, st.sampled_from([None, 1, 2])), min_size=1, max_size=50
    ),
    st.integers(0, 10**6),
    st.fixed_dictionaries(
        {
            "max_nodes": st.integers(1, 12),
            "max_visited": st.integers(1, 30),
            "max_depth": st.integers(1, 8),
            "max_rounds": st.integers(1, 8),
        }
    ),
    st.integers(1, 10),
)
def test_on_any_graph_and_scores_budgets_hold_and_paths_are_real(rows, seed, budget, cap):
    graph = store(*(Edge("", relation, src, dst, {"w": w} if w else {}) for src, relation, dst, w in rows))
    with Session(graph, decider=RandomScores(seed), config={"exploration": {"group_cap": cap}}) as session:
        result, again = (session.explore("?", seed_ids=[rows[0][0], rows[-1][2]], **budget) for _ in range(2))
    assert_sound(result, {row[:3] for row in rows})
    assert 1 <= len(result.nodes) <= budget["max_nodes"] or result.truncated
    assert len(result.nodes) <= budget["max_nodes"]
    assert result.stats.visited_nodes <= budget["max_visited"]
    assert result.stats.rounds <= budget["max_rounds"]
    assert all(len(path.steps) <= budget["max_depth"] for answer in result.answers for path in answer.paths)
    assert result.stop_reason not in ("deadline", "interrupted", "unspecified")
    assert (again.answers, again.nodes, again.edges) == (result.answers, result.nodes, result.edges)
