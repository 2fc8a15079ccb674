"""Answers the jev decider's questions from an example's gold query and rows. It is not Jev."""

import asyncio
import json
import random
import re
from contextlib import suppress
from functools import cache, cached_property

from google.protobuf.json_format import MessageToDict

from explorer_service.answering.doubting.aspects import aspects_of, read_pin
from explorer_service.answering.trials import result_of
from explorer_service.deciders.jev import wording
from explorer_service.evaluation.measures.rows import filled_rows, same_rows
from explorer_service.reading.catalog import Field, Hop
from explorer_service.reading.grammar.forms import UnsayableError, find
from explorer_service.reading.grammar.holding import attributes_of
from explorer_service.reading.linking.links import MOST_WORDS
from explorer_service.walk.trails import trail_of
from graph_service.query.sql.selects import translate
from jev_graph import JevGraphError
from training.data.lifting import forms_for
from training.data.lifting.setting import Setting

# A reading that takes longer counts as wrong. One that strays from the gold query may join each row with every other.
_SECONDS, _SECONDS_IF_IT_STRAYS = 5, 0.3
_NAME = r'"(?:[^"\\]|\\.)*"'
_PATH = re.compile(rf"Path: ({_NAME})(?: \([^)]*\))?((?: -\S+->| <-\S+-)*)")


def _repeats(table):
    """Whether some of its rows would count as one with another, or as none."""
    return len(result_of(table) or ()) < len(table.rows) or len(filled_rows(table)) < len(table.rows)


class Oracle:
    """Says yes to a reading or a path that gives the gold rows, and picks the option that a right reading takes.

    It follows only the steps of a right reading. The same question always gets the same answer, random or not.
    `run` is the one that asks, and `noise` the share of its answers that are drawn at random. `profile` awaits the
    graph's, which the gold `sql` is read against.
    """

    def __init__(self, bench, example, sql, profile):
        self.run, self.noise = None, 0
        self._bench, self._gold, self._sql, self._profile = bench, example.table, sql, profile
        self._loop, self._known, self._strays = asyncio.get_running_loop(), {}, cache(self._strays)

    def _await(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    @property
    def _inquiry(self):
        return self.run.settlement.inquiry

    def _strays(self, form):
        """Whether it has a field that the gold query lacks, or a step along any relation."""
        fields = (each for each in attributes_of(form) if isinstance(each, Field) and not (each.is_name or each.is_key))
        is_other = self._sql and any(each.name.lower() not in self._sql.lower() for each in fields)
        return is_other or not all(hop.relation.name for hop in find(form, Hop))

    async def _gives_gold(self, query, seconds):
        gold, graph = self._gold, self._bench.graph()
        if not gold or (query.columns and len(query.columns) < len(gold[0])):
            return False
        with suppress(JevGraphError, TimeoutError):
            async with asyncio.timeout(seconds):
                # Most readings are wrong in their first rows, which cost far less than all.
                table = (await graph.table(query, len(gold) + 1)).table
                if not table.complete and _repeats(table):
                    table = (await graph.table(query, 1_000)).table
                return table.complete and same_rows(table, gold)
        return False

    def _is_right(self, candidate):
        if (key := candidate.query.SerializeToString(deterministic=True)) not in self._known:
            trial = self._bench.memo.trials.get(key)
            if trial and trial.response:
                self._known[key] = bool(self._gold) and same_rows(trial.response.table, self._gold)
            else:
                seconds = _SECONDS_IF_IT_STRAYS if self._strays(candidate.form) else _SECONDS
                self._known[key] = self._await(self._gives_gold(candidate.query, seconds))
        return self._known[key]

    def _right_readings(self):
        """Once one is right, none that strays is run: it could be right only by chance, and would change little."""
        readings, right = self.run.settlement.readings, {}
        for reading, candidate in zip(readings, self._inquiry.offered if readings else (), strict=True):
            if not (right and self._strays(candidate.form)) and self._is_right(candidate):
                right[wording.reading(reading)] = candidate
        return right

    @cached_property
    def _gold_forms(self):
        """The aspects of each form that says the gold query. There is none for SQL that the grammar cannot say."""
        with suppress(JevGraphError, UnsayableError):
            if self._sql:
                profile = self._await(self._profile())
                query = MessageToDict(
                    translate(self._sql, "sqlite", profile, True)[0], preserving_proto_field_name=True
                )
                setting = Setting(self._inquiry.pool.decoder.inputs.schema.linked, self.run.plan.now, profile.keys)
                return [aspects_of(form) for form in forms_for(query, setting)]
        return []

    def _is_answer(self, text):
        if text.startswith("Query: "):
            return text in self._right_readings()
        seed, steps = _PATH.match(text).groups()
        if "; " in re.sub(_NAME, "", text) or len(self._gold[0] if self._gold else ()) != 1:
            return False
        walk, wanted = self.run.walk, {str(row[0]) for row in self._gold}
        return any(
            {walk.nodes[node_id].name for node_id in branch.reached if node_id != branch.seed.node_id} == wanted
            for branch in walk.frontier
            if branch.seed.name == json.loads(seed) and [*map(str, branch.steps)] == steps.split()
        )

    def _is_on_the_way(self, text):
        steps = _PATH.search(text)[2].split()
        right = (trail_of(each.query) for each in self._right_readings().values())
        return any([*map(str, trail.steps[: len(steps)])] == steps for trail in right if trail)

    def _meanings(self, question):
        """The options that are right, the surest first. Words are filler only if the reading without them is right."""
        keys = {text: key for key, text in question["criteria"].items()}
        options = {
            keys[wording.option(option.text)]: (
                read_pin(option.id, MOST_WORDS),
                self._inquiry.hearing.options[option.id],
            )
            for doubt in self.run.settlement.doubts
            if wording.meaning(doubt) == question["instructions"]
            for option in doubt.options
            if wording.option(option.text) in keys
        }
        right = list(self._right_readings().values())
        yield from (key for each in right for key, (_, behind) in options.items() if behind is each)
        if not right:
            yield from (
                key for key, (_, behind) in options.items() if not self._strays(behind.form) and self._is_right(behind)
            )
        meant = [each.aspects for each in right] or self._gold_forms
        yield from (key for key, (pin, _) in options.items() if pin.has and any(map(pin.admits, meant)))

    def _pick(self, question):
        if question["instructions"] != wording.WHICH:
            return next(self._meanings(question), "none")
        right = {text: key for key, text in question["criteria"].items() if key != "none" and self._is_answer(text)}
        # A reading that lacks a condition may give the gold rows too.
        whole = (text for text, each in self._right_readings().items() if text in right and not each.coverage.left_out)
        return right.get(next(whole, None)) or next(iter(right.values()), "none")

    def __call__(self, state, question):
        text, chance = question["instructions"], random.Random(json.dumps([state["goal"], question]))
        is_random = chance.random() < self.noise
        if question["type"] == "choice":
            return {chance.choice([*question["criteria"]]) if is_random else self._pick(question): 1}
        if is_random:
            is_so = chance.random() < 0.5
        elif text.startswith(exact := wording.exact("")):
            is_so = self._is_answer(text.removeprefix(exact))
        else:
            is_so = text == wording.CONTINUE or self._is_on_the_way(text)
        return 0.95 if is_so else 0.05
