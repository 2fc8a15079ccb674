"""Questions about bare triples: MetaQA's, and Chinese ones that ask for one attribute of a thing."""

import random
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from faker import Faker

from explorer_service.evaluation.examples import Example
from explorer_service.reading.grammar.forms import UnsayableError
from explorer_service.reading.grammar.paths import form_of_path
from explorer_service.reading.linking.literals import words_in
from explorer_service.reading.linking.vocabulary import Vocabulary
from jev_graph import Step
from service_runtime.language.text import tokenize
from training.data.desk import Desk, at_desk
from training.data.lessons import Course, Label, Lesson, Quiz, is_held_back
from training.data.saving import save_graph
from training.data.teaching import Asked, check_grammar, lesson_of, setting_of
from training.data.worlds.marks import read_marks

_GOOD_PATH = 0.8
_FRAMES = """{0}的{1}是什么？ {0}的{1} {0}{1}是什么 你知道{0}的{1}吗？ 请问{0}的{1}是多少？
谁能告诉我{0}的{1}？ 我想知道{0}的{1}是什么
{0}有什么{1}？ {0}是什么{1}的？ {0}的{1}有哪些？ 告诉我{0}的{1}吧 {0}的{1}是啥呀
有人知道{0}的{1}是什么吗？ 帮我查一下{0}的{1} {0}属于什么{1}？
大家知道{0}的{1}吗 我很好奇{0}的{1}是什么呢？ 说一下{0}的{1} {0}这个的{1}叫什么？ 你了解{0}的{1}吗？""".split()
_AROUND = (
    "{0}？ {0} {0}呢？ 请问{0}？ 你知道{0}吗？ 我想知道{0} 谁能告诉我{0}啊？ 有人清楚{0}吗 麻烦问一下，{0}呀".split()
)
_THINGS, _ATTRIBUTES, _WRITTEN = 160, 30, 120
# The shares of questions that ask in other words, for what the thing lacks, and for what the whole graph lacks.
_REWORDED, _OF_ANOTHER, _NOT_HELD = 0.8, 0.06, 0.08
_ENDINGS = "", "", "村", "中学", "有限公司", "之歌", "草", "大桥", "传奇", "研究"


def metaqa_courses(folder: Path, examples: Sequence[Example], work: Path, vocabulary: Vocabulary) -> list[Course]:
    """Some questions are held back. Those are also asked of a copy of the graph that lacks their name or their fact."""

    async def courses(desk: Desk) -> list[Course]:
        taught, held = Course("MetaQA", "taught", desk.catalog), Course("MetaQA", "held back", desk.catalog)
        lost: list[tuple[str, str]] = []
        for example in examples:
            paths = [
                path for path in (await desk.bench.meant(example)).paths if path.f1 >= _GOOD_PATH and path.trail.steps
            ]
            setting, is_held = await setting_of(desk, Asked(example.question)), is_held_back(example.question)
            form = paths and form_of_path(
                desk.catalog, setting.linked.literals, paths[0].trail.seed, paths[0].trail.steps
            )
            with suppress(UnsayableError):
                if form:
                    check_grammar(form, setting)
                    (held if is_held else taught).lessons.append(lesson_of([form], setting))
            if is_held and paths:
                lost.append((paths[0].trail.seed.node_id, paths[0].trail.steps[0].type if len(lost) % 2 else ""))
                held.quizzes.append(Quiz(example.question, [[answer] for answer in example.answers], desk.graph))
                held.quizzes.append(Quiz(example.question, [], work / "metaqa-cut.txt"))
        triples = (line.split("|") for line in desk.graph.read_text(encoding="utf-8").splitlines())
        gone = set(lost)
        kept = (
            t for t in triples if gone.isdisjoint((end, relation) for end in (t[0], t[-1]) for relation in ("", t[1]))
        )
        (work / "metaqa-cut.txt").write_text("".join("|".join(triple) + "\n" for triple in kept), encoding="utf-8")
        return [taught, held]

    return at_desk(folder / "kb.txt", vocabulary, courses)


def _written_attributes(chance: random.Random) -> dict[str, list[str]]:
    """One name of each, with the ways to ask for it."""
    _, *lines = Path(__file__).with_name("attributes.txt").read_text(encoding="utf-8").splitlines()
    parts = (line.split(" | ") for line in lines)
    return {chance.choice(names.split()): ways.split("; ") for names, ways in parts}


def _asking(thing: str, name: str, ways: Sequence[str], chance: random.Random) -> tuple[str, list[range]]:
    """The question, and the words that stand for the attribute."""
    if ways and chance.random() < _REWORDED:
        said = chance.choice(_AROUND).format(chance.choice(ways).format(thing))
    else:
        said = chance.choice(_FRAMES).format(thing, f"[{name}]")
    question, marks = read_marks(re.sub(r"\[(\w+)\]", r"[\1|attribute]", said))
    return question, [words_in(tokenize(question), mark.start, mark.end) for mark in marks]


def attribute_course(attributes: Sequence[str], path: Path, vocabulary: Vocabulary) -> Course:
    """An encyclopaedia's graph: thousands of relation types, of which a thing has a few."""
    chance, faker = random.Random(path.stem), Faker("zh_CN")
    faker.seed_instance(chance.random())
    ways = _written_attributes(chance)
    types = [*chance.sample(attributes, min(_ATTRIBUTES, len(attributes))), *chance.sample(sorted(ways), _WRITTEN)]
    absent = sorted(ways.keys() - types)
    makers = (faker.name, faker.company_prefix, faker.city, lambda: "".join(faker.words(2)))
    things = {
        chance.choice(makers)() + chance.choice(_ENDINGS): chance.sample(types, chance.randint(1, 3))
        for _ in range(_THINGS)
    }
    edges = [
        {"type": name, "src": thing, "dst": f"{faker.word()}{chance.randrange(99)}"}
        for thing, own in things.items()
        for name in own
    ]
    nodes = [{"id": end, "name": end} for end in dict.fromkeys(edge[end] for edge in edges for end in ("src", "dst"))]

    async def course(desk: Desk) -> Course:
        found = Course("Chinese triples", path.stem, desk.catalog)
        for thing, own in things.items():
            name = chance.choice(edges)["type"] if chance.random() < _OF_ANOTHER else own[0]
            name = chance.choice(absent) if chance.random() < _NOT_HELD else name
            question, spans = _asking(thing, name, ways.get(name, ()), chance)
            setting = await setting_of(desk, Asked(question, marked=True))
            if name in absent:
                found.lessons.append(Lesson(question, [*setting.linked.literals], [], [*map(Label, spans)], [], True))
                found.quizzes += [Quiz(question, [], path)] * is_held_back(path.stem)
                continue
            setting.labels += (Label(span, (desk.catalog.relations[name],)) for span in spans)
            seeds = (
                seed
                for each in setting.linked.literals
                for seed in each.seeds(desk.catalog.anything)
                if seed.name == thing
            )
            seed = next(seeds, None)
            if form := seed and form_of_path(desk.catalog, setting.linked.literals, seed, [Step(name, "out")]):
                found.lessons.append(lesson_of([form], setting))
                rows = [[edge["dst"]] for edge in edges if (edge["src"], edge["type"]) == (thing, name)]
                found.quizzes += [Quiz(setting.linked.question, rows, path)] * is_held_back(path.stem)
        return found

    return at_desk(save_graph(path, nodes, edges), vocabulary, course)
