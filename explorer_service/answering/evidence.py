"""The signs that a reading is right, by name. The judge has learned what each is worth."""

import math
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from explorer_service.answering.candidate import Candidate
from explorer_service.answering.coverage import Coverage
from explorer_service.answering.trials import is_nothing
from explorer_service.reading.catalog import Catalog, Field, Hop, Kind, Relation, holder_of
from explorer_service.reading.grammar.forms import (
    Aggregate,
    Arithmetic,
    Figure,
    Form,
    Move,
    Per,
    Ref,
    Test,
    find,
    is_aggregated,
)
from explorer_service.reading.grammar.holding import attributes_of, held_by
from explorer_service.reading.linking.literals import Literal
from explorer_service.reading.linking.pruning import PrunedSchema
from explorer_service.reading.model.labels import FILLER, NOT_HELD
from explorer_service.walk.result.ending import is_empty
from jev_graph._shared.wire import read_value
from jev_graph.v1.query_pb2 import Table
from service_runtime.language.text import FUNCTION_WORDS, is_unspaced, name_key, words

Evidence: TypeAlias = dict[str, float]

# A log-probability below this says no more than this does.
_FLOOR = -12.0
# Words name a field if they fit it this well.
_NAMED = 0.6
# A ranking with more winners than this hardly tells them apart.
_TIED = 3
# So many rows tell whether a computed figure is trivial.
_SAMPLED = 20
# What a reading that was not tried is taken to give, in turn. The judge is told the one that favours it most.
POSSIBLE_TABLES: tuple[Evidence, ...] = (
    {"empty": 1, "nothing": 1},
    {"nothing": 1, "one cell": 1},
    {"one cell": 1},
    {"rows": 1},
)


class Walked(NamedTuple):
    """The walk's score for a reading's path, if it went there, and its best for any."""

    own: float | None
    best: float


def of_reading(candidate: Candidate, best: float) -> Evidence:
    """`best` is the highest likelihood of any reading."""
    proposal, coverage = candidate.proposal, candidate.coverage
    evidence = {
        "always": 1.0,
        "likelihood": math.exp(proposal.likelihood),
        "log likelihood": max(proposal.likelihood, _FLOOR),
        "behind the best": max(proposal.likelihood - best, _FLOOR),
        "weakest choice": math.exp(proposal.weakest),
    }
    return evidence | dict(_of_words(coverage)) | dict(_of_constants(candidate)) | dict(_of_shape(coverage))


def _of_words(coverage: Coverage) -> Iterator[tuple[str, float]]:
    form, operations = coverage.form, coverage.operations.values()
    yield "log held", max(coverage.log_held, _FLOOR)
    yield "least held", float(coverage.held.min())
    yield "not held", float(coverage.chance_of(NOT_HELD).max())
    yield "log not held", math.log(float(coverage.chance_of(NOT_HELD).sum()) + 1e-4) / -_FLOOR
    yield "operation lacking", max((float(asked.max()) for has, asked in operations if not has), default=0)
    yield "operation unasked", max((1 - float(asked.max()) for has, asked in operations if has), default=0)
    linked = coverage.linked
    hops = list(dict.fromkeys(find(form, Hop)))
    unnamed = [1 - min(float(coverage.pointing([hop.relation, hop.end, hop.start]).sum()), 1) for hop in hops]
    yield "unsaid step", max(unnamed, default=0)
    yield "detour", coverage.detour
    twinned = (hop for hop in hops if hop.relation.name and _has_a_twin(hop, coverage.decoder.inputs.schema))
    numbers = linked.glossary.numbers
    yield "unspelt twin", max((1 - float(linked.strengths[:, numbers[h.relation]].max()) for h in twinned), default=0)
    yield "step within a kind", float(any(m.hop.start is m.hop.end and not m.either_way for m in find(form, Move)))
    yield from _of_content(coverage)
    yield from _of_twin_fields(coverage)


def _has_a_twin(hop: Hop, schema: PrunedSchema) -> bool:
    return any(other.end is hop.end and other.relation is not hop.relation for other in schema.exits.get(hop.start, ()))


def _of_twin_fields(coverage: Coverage) -> Iterator[tuple[str, float]]:
    """How far the words would do as well for another field of the same type, such as a second date or amount."""
    linked, used = coverage.linked, [each for each in attributes_of(coverage.form) if isinstance(each, Field)]
    valued = {item for literal in find(coverage.form, Literal) for item in literal.matches}
    others = [each for each in coverage.decoder.inputs.schema.pointable if isinstance(each, Field) and each not in used]
    twinned, unnamed = [0.0], [0.0]
    for held in used:
        twins = [each for each in others if each.type == held.type and not each.is_key]
        fits = coverage.pointing([held]) @ linked.strengths[:, [linked.glossary.numbers[f] for f in (held, *twins)]]
        if twins and fits[0] >= _NAMED:
            twinned.append(min(float(fits[1:].max() / fits[0]), 1) ** 2)
        elif not (held in valued or held.main_date or coverage.excused):
            unnamed.append(1 - 1 / (1 + sum(each.holder is held.holder for each in twins)))
    yield from (("twin field", max(twinned)), ("one of several unnamed", max(unnamed)))


def _of_content(coverage: Coverage) -> Iterator[tuple[str, float]]:
    """How far the words that are like nothing in the form were stretched to it, or passed over."""
    linked = coverage.linked
    parts, numbers = held_by(coverage.form, linked.glossary.catalog), linked.glossary.numbers
    items = [each for each in parts if not isinstance(each, Literal) and each in numbers]
    unlike = 1 - linked.strengths[:, [numbers[each] for each in items]].max(axis=1, initial=0).clip(max=1)
    unlike *= [token.word not in FUNCTION_WORDS for token in linked.tokens]
    unlike[coverage.excused] = 0
    yield "stretched word", float((unlike * coverage.pointing(items)).max())
    yield "passed over", math.log1p(float((unlike * coverage.chance_of(FILLER)).sum()))


def _of_constants(candidate: Candidate) -> Iterator[tuple[str, float]]:
    used = list(find(candidate.form, Literal))
    matches = [(literal, literal.matches[item]) for item, literal in candidate.equated if item in literal.matches]
    named = [(literal, match.seeds[0]) for literal, match in matches if match.seeds and literal.words]
    partial = [
        (words(literal.text), words(seed.name)) for literal, seed in named if seed.match not in ("name", "given")
    ]
    yield "unknown name", float(any(isinstance(item, Kind) for item, _ in candidate.unknown))
    yield "unknown value", float(any(isinstance(item, Field) for item, _ in candidate.unknown))
    yield "guessed value", float(any(literal.guessed for literal in used))
    yield "unsaid guess", max((1 - float(candidate.coverage.pointing([e]).max()) for e in used if e.guessed), default=0)
    yield "weak name", max((1 - seed.score for _, seed in named), default=0)
    yield "part of a name", float(bool(partial))
    yield "name left unsaid", max((1 - min(len(said) / len(whole), 1) for said, whole in partial if whole), default=0)
    yield "name respelt", float(any(not set(said) <= set(whole) for said, whole in partial))
    yield "several names", float(any(len({name_key(seed.name) for seed in match.seeds}) > 1 for _, match in matches))
    valued = (literal for item, literal in candidate.equated if isinstance(item, Field) and not item.is_name)
    seeds = (seed for each in valued for match in each.matches.values() for seed in match.seeds)
    yield "name as a value", float(any(seed.match == "name" for seed in seeds))
    yield "inherited", float(any(literal.inherited for literal in used))
    taken = {word for literal in used for word in literal.words}
    unused = [
        each
        for each in candidate.coverage.decoder.inputs.schema.literals
        if each.words and taken.isdisjoint(each.words)
    ]
    yield "unused period", float(any(each.period and not each.number for each in unused))
    yield "unused number", float(any(each.number and any(map(str.isdigit, each.text)) for each in unused))


def _of_shape(coverage: Coverage) -> Iterator[tuple[str, float]]:
    form, linked = coverage.form, coverage.linked
    yield "words", math.log(len(linked.tokens)) / 3
    yield "tests", len(list(find(form, Test))) / 3
    yield "columns", len(form.columns) / 3
    yield "steps", len(set(find(form, Move))) / 3
    yield "aggregated", float(any(map(is_aggregated, form.columns)))
    yield "computed", math.log1p(_computations(form))
    yield "shared amount", float(_is_shared(form, linked.glossary.catalog))
    yield "ordered", float(form.order is not None)
    yield "nested", float(len(list(find(form, Form))) > 1)
    yield "yes or no", float(form.yes_no)
    yield "path", float(form.path is not None)
    yield "unlabelled", float(not any(linked.glossary.catalog.kinds))
    yield "Chinese", float(any(is_unspaced(token.word) for token in linked.tokens))
    yield "follows", float(bool(linked.earlier))


def _computations(form: Form) -> int:
    return sum(isinstance(each, Arithmetic | Figure | Per) for each in form.under)


def _is_shared(form: Form, catalog: Catalog) -> bool:
    """Whether it sums what several subjects have a part in, as with whole orders' totals for each product."""
    sums = (each for each in find(form, Aggregate, own=True) if each.function == "sum" and isinstance(each.of, Ref))
    routes = (
        ref.route[: -1 if isinstance(holder_of(ref.item), Relation) else None] for s in sums for ref in find(s, Ref)
    )
    return any(move.hop.relation.name and catalog.reverse(move.hop).many for route in routes for move in route)


def of_table(table: Table | None, form: Form) -> Evidence:
    if table is None:
        return {"refused": 1}
    figures = [read_value(row.cells[-1].value) for row in table.rows[:_SAMPLED] if not row.cells[-1].HasField("node")]
    is_computed = _computations(form) > 0
    return {
        "empty": is_empty(table),
        "nothing": is_nothing(table),
        "one cell": len(table.rows) == 1 == len(table.columns),
        "rows": len(table.rows) > 1,
        "many ties": form.limit == "one" and not form.within and len(table.rows) > _TIED,
        "trivial figure": is_computed and bool(figures) and all(each in (None, 0, 1, 100) for each in figures),
    }


def of_walk(walked: Walked | None, is_path: bool) -> Evidence:
    """`walked` is None before the walk."""
    if walked is None:
        return {"plain path": is_path}
    own = walked.own or 0
    return {
        "plain path": is_path,
        "after the walk": 1,
        "walk's score": own,
        "behind the walk's best": walked.best - own,
    }
