"""Writes a follow-up out as the complete questions that it may be."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from explorer_service.reading.catalog import Kind
from explorer_service.reading.dialogue.cues import Pointer
from explorer_service.reading.dialogue.referents import Referent
from jev_graph._shared.client import plural, singular
from service_runtime.encoder import Encoder

# A kind is taken for people if its name lies this far along the line from the second of these to the first.
_PERSONAL = 0.06
_PEOPLE = "person man woman employee author customer student member player actor".split()
_THINGS = "thing place city country company organization school product event document film team vehicle".split()


@dataclass(frozen=True)
class Completion:
    """`question` has the referent's first node `by_name`, or else only the name of its kind."""

    question: str
    referent: Referent
    by_name: bool


def _is_people(kind: Kind, encoder: Encoder) -> bool:
    people, things = (np.mean([encoder.embed(word) for word in words], axis=0) for words in (_PEOPLE, _THINGS))
    return bool(encoder.embed(singular(kind.name)) @ (people - things) > _PERSONAL * np.linalg.norm(people - things))


def fitting(pointer: Pointer, referents: Sequence[Referent], encoder: Encoder) -> list[Referent]:
    """Those that agree with the pronoun. "They" is one node only if the last reading has no set of several."""
    found = [each for each in referents if pointer.kind in (None, each.kind)]
    if pointer.personal is not None:
        unsaid = [each for each in found if not (each.kind and each.kind.name)]
        agreeing = [each for each in found if each.kind and _is_people(each.kind, encoder) == pointer.personal]
        found = [each for each in found if each in unsaid or each in agreeing]
    if pointer.plural:
        return [each for each in found if each.several] or found[: 1 if pointer.use in ("part", "count") else None]
    return [each for each in found if not each.several]


def completions(question: str, pointer: Pointer, referent: Referent) -> Iterator[Completion]:
    before, after = question[: pointer.start], question[pointer.end :]
    name = referent.members[0].name or referent.members[0].node_id
    noun = singular(referent.kind.name) if referent.kind and referent.kind.name else ""
    if pointer.use == "count":
        yield Completion(f"How many {plural(noun or 'node')} are there?", referent, by_name=False)
        return
    if pointer.use != "part" or not noun:
        said = {"possessive": f"{name}'s", "place": f"in {name}"}.get(pointer.use, name)
        yield Completion(before + said + after, referent, by_name=True)
    if not (noun and (referent.several or pointer.use == "part")):
        return
    nouns, words = plural(noun), before.split()
    if pointer.use == "part" and [word.lower() for word in words[-2:]] in (["many", "of"], ["which", "of"]):
        said, before = nouns, before.rstrip()[: -len("of")]
    elif pointer.use == "part" and words[-1].lower() == "which":
        said = nouns if question[pointer.end - 1] == "s" else noun
    else:
        said = f"the {nouns}" + ("'" if nouns.endswith("s") else "'s") * (pointer.use == "possessive")
    yield Completion(before + said + after, referent, by_name=False)
