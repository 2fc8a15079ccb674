"""The evidence that a reading is right, as the ranking takes it. Changing any of it takes a new ranking."""

import math
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from explorer_service.reading.catalog import Field, Kind
from explorer_service.reading.coverage import NEGATIONS, Coverage
from explorer_service.reading.forms import ORDERINGS, Term
from explorer_service.reading.linking import FAINT, NAMES
from explorer_service.reading.literals import Literal
from explorer_service.reading.pairing import Pairing
from explorer_service.reading.paths import is_plain
from explorer_service.reading.search import Proposal
from explorer_service.walk.ending import is_blank, is_empty
from jev_graph._shared.wire import read_value
from jev_graph.v1.query_pb2 import Table

# Logits and log-probabilities are cut to this size, and counts to a few, so that no one outlier decides.
_LARGEST, _FEW = 12.0, 3


class Walked(NamedTuple):
    """The walk's score for this reading's path, if it took it, and for its own best answer."""

    score: float | None
    best: float


def _few(count: float) -> float:
    return min(count, _FEW) / _FEW


def _scaled(logit: float) -> float:
    return max(min(logit, _LARGEST), -_LARGEST) / 4


def _most(values: Iterable[float]) -> float:
    return float(max(values, default=0))


def is_nothing(table: Table) -> bool:
    """Empty, a count of 0, or a no."""
    if len(table.rows) == 1 and len(table.columns) == 1 and not table.rows[0].cells[0].HasField("node"):
        return read_value(table.rows[0].cells[0].value) in (0, None)
    return is_empty(table)


def of_network(proposal: Proposal, best: float, lack: float) -> dict[str, float]:
    return {
        "always": 1,
        "likelihood": _scaled(proposal.likelihood),
        "probability": math.exp(proposal.likelihood),
        "behind": _scaled(proposal.likelihood - best),
        "first": proposal.likelihood >= best,
        "weakest choice": _scaled(proposal.weakest),
        "lack": _scaled(lack),
        "surely lacks": max(_scaled(lack), 0),
    }


def of_words(coverage: Coverage) -> dict[str, float]:
    form, explained = coverage.form, coverage.explained
    best = coverage.linked.strengths.max(axis=1)
    passed_over = [best[word] - explained[word] for word in coverage.content]
    asked = [term.item for term in (*form.columns, *filter(None, [form.order])) if isinstance(term.item, Field)]
    tested = [test.term.item for test in form.all_tests() if isinstance(test.term.item, Field)]
    hops = [coverage.grounds(hop) for hop in dict.fromkeys(form.hops())]
    return {
        "least explained": _most(1 - explained[word] for word in coverage.rare),
        "unexplained": _few(sum(explained[word] < FAINT for word in coverage.rare)),
        "unexplained in all": _few(sum(1 - explained[word] for word in coverage.content) / 2),
        "most passed over": _most(passed_over),
        "passed over": _few(sum(passed_over)),
        "named and unused": _few(sum(best[word] > 0.85 and explained[word] < NAMES for word in coverage.content)),
        "unnamed column": _most(1 - coverage.grounds(item) for item in asked),
        "unnamed test": _most(1 - coverage.grounds(item) for item in tested),
        "unnamed hop": _most(1 - grounds for grounds in hops),
        "unnamed hops": _few(sum(grounds < FAINT for grounds in hops)),
    }


def of_pairing(coverage: Coverage) -> dict[str, float]:
    pairing = Pairing(coverage)
    shared = [coverage.explained[word] - pairing.words.get(word, 0) for word in coverage.content]
    return {
        "most shared": _most(shared),
        "shared": _few(sum(shared)),
        "words left over": _few(sum(word not in pairing.words for word in coverage.rare)),
        "hop with no word": _most(1 - strength for strength in pairing.hops),
        "hops with no word": _few(sum(max(1 - strength / FAINT, 0) for strength in pairing.hops)),
    }


def _best_match(literal: Literal) -> float:
    return _most(score for score, _ in (*literal.nodes.values(), *literal.values.values()))


def of_constants(coverage: Coverage) -> dict[str, float]:
    unused, used = coverage.unused, list(coverage.form.literals())
    whole = [each for each in unused if coverage.taken.isdisjoint(each.words)]
    matches = [
        (literal, (literal.nodes[term.item] if isinstance(term.item, Kind) else literal.values[term.item])[0])  # type: ignore[index]
        for term, literal in coverage.equated
        if term.item in (*literal.nodes, *literal.values)
    ]
    return {
        "unused name": _most(_best_match(each) for each in whole if each.marked),
        "unused value": _most(map(_best_match, whole)),
        "unused number": any(each.number is not None or each.date for each in whole),
        "unused stranger": any((each.proper or each.quoted) and not each.linked for each in whole),
        "unused quotation": any(each.quoted for each in whole),
        "part of a name": any(each.proper or each.quoted for each in unused if each not in whole),
        "better match": _most(_best_match(literal) - score for literal, score in matches),
        "part of a constant": len(whole) < len(unused),
        "used twice": len(coverage.taken) < sum(len(each.words) for each in used),
        "weakest match": _most(1 - score for _, score in matches),
        "partial name": any(seeds[0].match != "name" for _, seeds in coverage.named()),
        "name in text": any(seeds[0].match == "text" for _, seeds in coverage.named()),
        "unknown": bool(coverage.unknown()),
        "unknown here only": any(literal.linked for _, literal in coverage.unknown()),
    }


def _is_number(term: Term) -> bool:
    return term.aggregated or (isinstance(term.item, Field) and term.item.type == "number")


def of_shape(coverage: Coverage) -> dict[str, float]:
    form, tests = coverage.form, list(coverage.form.all_tests())
    said = [token.word for number, token in enumerate(coverage.linked.tokens) if number not in coverage.taken]
    says_not = not NEGATIONS.isdisjoint(said)
    negates = any(test.operator in ("!=", "lacks", "missing", "false") for test in tests)
    negates |= any(block.kind in ("without", "difference") for block in form.blocks)
    return {
        "plain": is_plain(form),
        "bare": coverage.linked.glossary.catalog.bare,
        "columns": _few(len(form.columns) - 1),
        "tests": _few(len(tests)),
        "hops": _few(len(set(form.hops()))),
        "nested": bool(form.blocks) or len(list(form.forms())) > 1,
        "aggregated": any(term.aggregated for term in form.terms()),
        "ordered": form.order is not None,
        "yes or no": form.yes_no,
        "negation lost": says_not and not negates,
        "negation added": negates and not says_not,
        "comparison lost": "than" in said and not any(test.operator in (*ORDERINGS, "!=") for test in tests),
        "number asked": ("how", "many") in pairwise(said) and not any(map(_is_number, form.columns)),
    }


def of_table(table: Table | None, coverage: Coverage) -> dict[str, float]:
    """A reading that could not be run counts as one with rows, so that no other takes its place."""
    empty = table is not None and is_empty(table)
    rows = table.rows if table else ()
    columns = zip(*(row.cells for row in rows[:_FEW]), strict=True)
    return {
        "empty": empty,
        "empty and plain": empty and is_plain(coverage.form),
        "zero": table is not None and not (empty or coverage.form.yes_no) and is_nothing(table),
        "one row": len(rows) == 1,
        "rows": _few(math.log10(1 + len(rows))),
        "blank column": not empty and any(all(map(is_blank, cells)) for cells in columns),
    }


def of_walk(walked: Walked | None, plain: bool) -> dict[str, float]:
    score, best = walked or Walked(None, 0)
    return {
        "walked": walked is not None and plain,
        "taken": score is not None,
        "walk's score": score or 0,
        "walk's first": score is not None and score >= best,
        "walk's rival": best if plain and (score or 0) < best else 0,
    }
