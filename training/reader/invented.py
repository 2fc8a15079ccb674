"""Questions about the worlds of invented domains."""

import random
import re
from collections.abc import AsyncIterator
from pathlib import Path

from explorer_service.reading.forms import ORDERINGS, Form
from explorer_service.reading.linking import Linked
from training.domains.asides import aside
from training.domains.composing import compose
from training.domains.files import Domain, read_domain
from training.domains.filling import Spans, fill
from training.domains.meanings import Meaning, parse_meaning
from training.domains.phrases import Phrases, read_phrases
from training.domains.values import invented_word
from training.domains.worlds import World
from training.reader.desk import Desk
from training.reader.from_meaning import Former
from training.reader.joined import UnsayableError
from training.reader.lacks import without
from training.reader.lessons import allowed
from training.reader.quizzes import Quiz

DOMAINS = sorted((Path(__file__).parents[1] / "domains" / "written").glob("*.txt"))
_COMPOSED, _CHAINED = 70, 200
_LOWER_CASE, _UNRELATED_VALUES, _STRANGERS, _MISSPELT = 0.2, 0.12, 0.1, 0.05
_NARROWED, _ASIDES, _UNORDERED = 0.15, 0.04, 0.3
_NOUN = re.compile(r"the (\w+(?: \w+)?) of \{\}|\{\}'s (\w+(?: \w+)?)")


def world_of(path: Path, bare: bool, chance: random.Random) -> World:
    """Bare triples often call a relation by a noun for its end, such as "children", so the phrases lend some."""
    domain = read_domain(path)
    phrases = _phrases(path, domain)
    for name, relation in domain.relations.items() if bare else ():
        for arrow, turned in ((">", ""), ("<", "~")):
            nouns = [found for (way,) in phrases.get(("of", arrow + name), ()) if (found := _NOUN.fullmatch(way))]
            relation.names += [turned + (found[1] or found[2]) for found in chance.sample(nouns, min(len(nouns), 1))]
    return World(domain, bare, chance)


def _phrases(path: Path, domain: Domain) -> Phrases:
    return read_phrases(path.parent.with_name("phrases") / path.name, domain)


async def invented_quizzes(
    desk: Desk, world: World, path: Path, chance: random.Random, chained: bool
) -> AsyncIterator[Quiz]:
    """With `chained`, only composed questions, each on a few of the relation types."""
    domain = world.domain
    phrases = _phrases(path, domain)
    written = chance.sample(domain.questions, 0 if chained else len(domain.questions) * 3 // 4)
    composed = (
        compose(domain, phrases, chance, world.bare, chained) for _ in range(_CHAINED if chained else _COMPOSED)
    )
    for template, text in (*written, *composed):
        meaning = parse_meaning(template, text, domain)
        apart = chance.random() < (0.5 if meaning.yes_no else _UNRELATED_VALUES)
        if not (filled := fill(template, meaning, world, chance, apart)):
            continue
        question, spans = filled
        stranger = (
            chance.random() < _STRANGERS and not meaning.yes_no and _with_stranger(question, spans, meaning, chance)
        )
        question, spans = stranger or filled
        if not stranger and chance.random() < _MISSPELT:
            question = _misspelt(question, spans, meaning, chance)
        if spans and chance.random() < _ASIDES:
            yield Quiz(await desk.link(aside(question, spans, meaning.yes_no, chance)), None, [], lacking=True)
        question = question.lower().rstrip("?.") if chance.random() < _LOWER_CASE else question
        linked = await desk.link(question)
        form = _form(world, linked, spans, meaning)
        if form and (chained or chance.random() < _NARROWED):
            linked = _narrowed(linked, form, chance.randrange(14 if chained else 4), chance)
            form = _form(world, linked, spans, meaning)
        if stranger:
            unmatched = form and any(not each.linked for each in form.literals())
            yield Quiz(linked, form if unmatched else None, [])
        elif form and allowed(linked, form):
            yield Quiz(linked, form)
        elif world.bare and _compares(meaning) and chance.random() < _UNORDERED:
            yield Quiz(linked, None, [], lacking=True)


def _form(world: World, linked: Linked, spans: Spans, meaning: Meaning) -> Form | None:
    try:
        return Former(world, linked, spans).form(meaning)
    except UnsayableError:
        return None


def _compares(meaning: Meaning) -> bool:
    return bool(meaning.order) or any(check.operator in ORDERINGS for check in meaning.blocks[0][1])


def _narrowed(linked: Linked, form: Form, others: int, chance: random.Random) -> Linked:
    """With few relation types beside those needed, as a first small graph has."""
    hops, kept = linked.glossary.catalog.hops, {hop.name for hop in form.hops()}
    kept |= {hop.name for hop in chance.sample(hops, min(others, len(hops)))}
    return without(linked, [hop for hop in hops if hop.name not in kept]) or linked


def _misspelt(question: str, spans: Spans, meaning: Meaning, chance: random.Random) -> str:
    """With two letters of a node's name changed over."""
    checks = meaning.blocks[0][1]
    if len(spans) == 1 and checks and not checks[0].reference.key:
        ((start, end),) = spans.values()
        if places := [at for at in range(start + 2, end - 2) if question[at - 2 : at + 3].isalpha()]:
            at = chance.choice(places)
            return question[:at] + question[at + 1] + question[at] + question[at + 2 :]
    return question


def _with_stranger(question: str, spans: Spans, meaning: Meaning, chance: random.Random) -> tuple[str, Spans] | None:
    """The question with a name that the graph does not have, which may share a word with one that it has."""
    (_, checks), *blocks = meaning.blocks
    if blocks or len(spans) != 1 or checks[:1] == [] or checks[0].reference.key or checks[0].operator != "=":
        return None
    ((slot, (start, end)),) = spans.items()
    words = question[start:end].split()
    words[chance.randrange(len(words))] = invented_word(chance)
    name = " ".join(words if chance.random() < 0.5 else (invented_word(chance) for _ in words))
    return question[:start] + name + question[end:], {slot: (start, start + len(name))}
