"""Nests a domain's phrases into questions, with their meanings."""

import random
import re
from itertools import count

from training.data.domains.files import Domain
from training.data.domains.phrases import Phrases

_SINGULAR, _PLURAL, _NEGATED, _ASKED = range(4)
_WANTING = ["What is {}?", "What are {}?", "Name {}", "List {}", "{}", "{}?", "Tell me {}", "Show me {}", "Find {}"]
_WANTING += ["Can you give me {}?", "I need {}", "Could you identify {}?", "Do you know {}?", "Please provide {}."]
_NAMING = ["What is the name of {}?", "What are the names of {}?"]
_WHO = ["Who is {}?", "Who are {}?"]
_WHICH = ["Which {} {}?", "Which {} {}?", "What {} {}?", "List the {} that {}", "Find all {} which {}", "{} that {}"]
_WHICH += ["Can you tell me which {} {}?", "Show every one of the {} that {}.", "What are the names of the {} that {}?"]
_HOW_MANY = ["How many {} {}?", "How many {} {}?", "Count the {} that {}", "What is the number of {} that {}?"]
_HOW_MANY += ["number of {} which {}", "How many {} are there that {}?", "What's the total count of {} that {}?"]
_ALL = (
    "List all {}",
    "Which {} are there?",
    "Show the {}",
    "What {} do we have?",
    "all {}",
    "Give me the names of the {}",
)
_COUNT_ALL = ("How many {} are there?", "Count the {}", "number of {}", "How many {} do we have?")
_NAMED = ("the {} {}", "the {} called {}", "a {} named {}", "{} {}")
_MODIFIER = re.compile(r"(?<=\w) (?:of|that|which|who|whose|with|in|on|at|by|for|from|to|behind|\w+ed|\w+ing|\{)\b")
_SINGULAR_VERB = re.compile(r"(?i)\b(?:is|does|was|has|'s|name of) \{\}(?!')|\{\} (?:is|was|has|\w+[^s']s)\b")
_PLURAL_VERB = re.compile(r"(?i)\b(?:are|do|were|have|names of) \{\}(?!')")
_TERSE, _ATTEMPTS = 0.15, 6
_TOTALS = {
    "mean": ("average", "mean"),
    "sum": ("total", "combined"),
    "greatest": ("highest", "maximum"),
    "least": ("lowest", "minimum"),
}


class _UnsaidError(Exception):
    """The domain has no phrase for this."""


def compose(domain: Domain, phrases: Phrases, chance: random.Random, plain: bool, chained: bool) -> tuple[str, str]:
    """With `plain`, only what bare triples can answer. With `chained`, mostly nouns nested in nouns."""
    for attempt in count():
        # A deep question fails more often, so a depth is kept for some attempts.
        if attempt % _ATTEMPTS == 0:
            depth = chance.choice((0, 1, 1, 1, 2, 2, 2) if chained else (0, 0, 0, 1, 1, 1, 2))
        composer = _Composer(domain, phrases, chance, plain, chained, depth)
        try:
            question, head = composer.question()
        except _UnsaidError:
            continue
        question = re.sub(r"(?<=of )the ", "", question) if chance.random() < _TERSE else question
        question = re.sub(r"\ba (?=[aeio])", "an ", question)
        return question[0].upper() + question[1:], " ; ".join([head, *composer.clauses])
    raise AssertionError


def _is_plural(phrase: str) -> bool:
    """Going by its head: the last word of a possessive, or else the last before a modifier."""
    head = _MODIFIER.split(phrase.rpartition("'s ")[2] if re.match(r"(the \w+ )?\{\d*\}'s", phrase) else phrase)[0]
    return bool(re.search(r"(?<![su])s$|people|those|children|men$", head.strip())) and not head.endswith("}")


def _nested(way: str, phrase: str) -> str:
    if (_SINGULAR_VERB if _is_plural(phrase) else _PLURAL_VERB).search(way):
        raise _UnsaidError
    # In "the owner of X's car", the car is X's and not the owner's.
    if "{}'s" in way and not re.fullmatch(r"(the \w+ )?\{\d+\}('s.*)?", phrase):
        raise _UnsaidError
    return way.replace("{}", phrase)


def _reversed(arrow: str) -> str:
    return {">": "<", "<": ">"}[arrow[0]] + arrow[1:]


class _Composer:
    def __init__(
        self, domain: Domain, phrases: Phrases, chance: random.Random, plain: bool, chained: bool, depth: int
    ) -> None:
        self._chained, self._depth = chained, depth
        self._domain, self._phrases, self._chance, self._plain = domain, phrases, chance, plain
        self.clauses: list[str] = []
        self._slots = 0

    def _ends(self, arrow: str) -> tuple[str, str]:
        relation = self._domain.relations[arrow[1:]]
        return (relation.src, relation.dst) if arrow[0] == ">" else (relation.dst, relation.src)

    def _pick(
        self, sort: str, start: str = "", end: str = "", arrows: bool = True, but: str = ""
    ) -> tuple[str, list[str]]:
        """An arrow or a property, and one way to say it."""

        def fits(part: str) -> bool:
            ends = self._ends(part) if part[0] in "<>" else (part.partition(".")[0], "")
            return (part[0] in "<>") == arrows and start in ("", ends[0]) and end in ("", ends[1]) and part != but

        parts = [part for each, part in self._phrases if each == sort and fits(part)]
        if not parts:
            raise _UnsaidError
        part = self._chance.choice(parts)
        return part, self._chance.choice(self._phrases[sort, part])

    def _noun(self, label: str, number: int) -> str:
        if ("noun", label) not in self._phrases:
            raise _UnsaidError
        return self._chance.choice(self._phrases["noun", label])[number]

    def _slot(self, reference: str, operator: str = "=") -> str:
        self._slots += 1
        self.clauses.append(f"{reference.strip() or '.'} {operator} {{{self._slots}}}")
        return f"{{{self._slots}}}"

    def _valued(self, label: str, route: str) -> str:
        """What follows a noun to test one of its properties."""
        sort = "with" if self._plain else self._chance.choice(("with", "with", "with", "with", "over", "under"))
        part, (way,) = self._pick(sort, label, arrows=False)
        return way.replace(
            "{}", self._slot(f"{route} .{part.partition('.')[2]}", {"over": ">", "under": "<"}.get(sort, "="))
        )

    def _described(self, label: str, route: str, noun: str) -> str:
        """The noun with a test of one of its properties, whose value may stand before it."""
        listed = [key for key, each in self._domain.labels[label].properties.items() if "," in each.values]
        if listed and self._chance.random() < 0.25:
            return f"{self._slot(f'{route} .{self._chance.choice(listed)}')} {noun}"
        return f"{noun} {self._valued(label, route)}"

    def _does(self, label: str, route: str, form: int, depth: int, but: str = "") -> tuple[str, str]:
        arrow, way = self._pick("does", label, but=but)
        return arrow, _nested(way[form], self._thing(self._ends(arrow)[1], f"{route} {arrow}", depth))

    def _thing(self, label: str, route: str, depth: int) -> str:
        """A noun phrase that is `depth` hops from a name or a value."""
        chance, number = self._chance, self._chance.choice((_SINGULAR, _PLURAL))
        if depth and chance.random() < (0.85 if self._chained else 0.6):
            arrow, (way,) = self._pick("of", end=label)
            return _nested(way, self._thing(self._ends(arrow)[0], f"{route} {_reversed(arrow)}", depth - 1))
        article, noun = chance.choice(("the ", "the ", "" if number else "a ")), self._noun(label, number)
        if depth:
            noun = self._described(label, route, noun) if chance.random() < 0.15 else noun
            relative = chance.choice(("that", "that", "who" if self._is_person(label) else "which"))
            return f"{article}{noun} {relative} {self._does(label, route, number, depth - 1)[1]}"
        if self._domain.labels[label].node_names == "none" or chance.random() < (0.1 if self._plain else 0.3):
            return article + self._described(label, route, noun)
        if route and not self._plain and chance.random() < 0.08:
            self.clauses.append(f"{route} exists")
            return chance.choice(("any ", "some ", "" if number else "a ")) + noun
        name = self._slot(route)
        return name if chance.random() < 0.85 else chance.choice(_NAMED).format(self._noun(label, _SINGULAR), name)

    def question(self) -> tuple[str, str]:
        """With its meaning's subject and columns."""
        makers = {self._reached: 30, self._property: 14, self._matching: 24, self._yes_no: 7, self._busiest: 2}
        if self._chained:
            makers = {self._reached: 50, self._property: 28, self._matching: 17, self._yes_no: 5}
        elif not self._plain:
            makers |= {self._reached: 20, self._extreme: 10, self._total: 3, self._listing: 4}
        return self._chance.choices(list(makers), list(makers.values()))[0]()

    def _wanting(self, start: str = "", arrows: bool = True) -> tuple[str, str]:
        sort = self._chance.choice(("ask", "of"))
        part, (way,) = self._pick(sort, start, arrows=arrows)
        end = self._ends(part)[1] if arrows else ""
        named = _NAMING if end and self._domain.labels[end].node_names != "none" else []
        frame = self._chance.choice([*_WANTING, *named, *(_WHO if end and self._is_person(end) else ())])
        return part, way if sort == "ask" else _nested(frame, way)

    def _is_person(self, label: str) -> bool:
        own = self._domain.labels[label]
        return own.node_names == "person" or any(each.values == "last_name" for each in own.properties.values())

    def _reached(self) -> tuple[str, str]:
        arrow, way = self._wanting()
        start, end = self._ends(arrow)
        return _nested(way, self._thing(start, _reversed(arrow), self._depth)), f"{end}: ."

    def _property(self) -> tuple[str, str]:
        part, way = self._wanting(arrows=False)
        label, _, key = part.partition(".")
        question = _nested(way, self._thing(label, "", self._depth))
        if any(clause.startswith(f".{key} ") for clause in self.clauses):
            raise _UnsaidError
        return question, f"{label}: .{key}"

    def _label(self) -> str:
        return self._chance.choice(list(self._domain.labels))

    def _matching(self) -> tuple[str, str]:
        chance, label = self._chance, self._label()
        counted = chance.random() < 0.35
        number = _PLURAL if counted or chance.random() < 0.7 else _SINGULAR
        noun = self._noun(label, number)
        noun = self._described(label, "", noun) if chance.random() < 0.3 else noun
        sort = chance.choice(("", "", "", "and", "and", "but", "or", *(() if self._plain else ("not",))))
        if sort == "not":
            said = self._in_block("without", label, _NEGATED)
        else:
            arrow, said = self._does(label, "", number, self._depth // (2 if sort else 1))
        if sort == "and":
            before = len(self.clauses)
            other, more = self._does(label, "", number, chance.choice((0, 0, 1)))
            self.clauses[before] = "also " * (other == arrow) + self.clauses[before]
            said += f" and {more}"
        elif sort == "or" and len(self.clauses) == 1:
            said += f" or {self._in_block('or', label, number)}"
        elif sort == "but":
            said += f" {chance.choice(('but', 'and'))} {self._in_block('without', label, _NEGATED)}"
        frames = _HOW_MANY if counted else _WHICH if number else _WHICH[:3]
        return chance.choice(frames).format(noun, said), f"{label}: {'count ' * counted}."

    def _in_block(self, opening: str, label: str, form: int) -> str:
        before = len(self.clauses)
        _, said = self._does(label, "", form, 0)
        self.clauses[before] = f"{opening} {self.clauses[before]}"
        return said

    def _yes_no(self) -> tuple[str, str]:
        label = self._label()
        subject = self._thing(label, "", 0)
        return _nested(
            self._does(label, "", _ASKED, self._depth // 2)[1].replace("[]", "{}"), subject
        ) + "?", f"{label}: ?"

    def _extreme(self) -> tuple[str, str]:
        chance, sort = self._chance, self._chance.choice(("most", "least"))
        part, (way,) = self._pick(sort, arrows=False)
        label, _, key = part.partition(".")
        asked, frame = self._wanting(label, arrows=False) if chance.random() < 0.3 else (".", chance.choice(_WANTING))
        said = way.replace("{}", self._noun(label, _SINGULAR))
        if chance.random() < 0.7:
            said += f" that {self._does(label, '', _SINGULAR, self._depth // 2)[1]}"
        self.clauses += [f"{'desc' if sort == 'most' else 'asc'} .{key}", "top 1"]
        return _nested(frame, said), f"{label}: .{asked.partition('.')[2]}"

    def _total(self) -> tuple[str, str]:
        part, _ = self._pick("over", arrows=False)
        label, _, key = part.partition(".")
        function = self._chance.choice(list(_TOTALS))
        ways = [way for (way,) in self._phrases.get(("of", part), ()) if way.startswith("the ")]
        if not ways:
            raise _UnsaidError
        said = f"the {self._chance.choice(_TOTALS[function])} {self._chance.choice(ways).removeprefix('the ')}"
        things = f"the {self._noun(label, _PLURAL)} that {self._does(label, '', _PLURAL, 0)[1]}"
        return _nested(self._chance.choice(_WANTING), _nested(said, things)), f"{label}: {function} .{key}"

    def _listing(self) -> tuple[str, str]:
        chance, label = self._chance, self._label()
        noun, counted = self._noun(label, _PLURAL), chance.random() < 0.5
        noun = self._described(label, "", noun) if chance.random() < 0.6 else noun
        return chance.choice(_COUNT_ALL if counted else _ALL).format(noun), f"{label}: {'count ' * counted}."

    def _busiest(self) -> tuple[str, str]:
        arrow, way = self._pick("does")
        (start, end), most = self._ends(arrow), self._chance.random() < 0.7
        self.clauses += [f"{'desc' if most else 'asc'} count {arrow}", "top 1"]
        things = f"the {'most' if most else 'fewest'} {self._noun(end, _PLURAL)}"
        return f"Which {self._noun(start, _SINGULAR)} {way[_SINGULAR].replace('{}', things)}?", f"{start}: ."
