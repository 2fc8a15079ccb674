import pytest

from graph_service import Batch, NodeFilter
from graph_service.seeds.lexical import LexicalResolver
from jev_graph import Node
from tests.support.graphs import edges, store

LONG = "A Very Long Night of Rain and of Wind Over the Old Grey Town by the Sea"
NAMES = """Harbor Lights|Harbor|harbor lights|Zoë Åkesson|mary_of_wexford|Sabine Brandvold|Transistor|painter|painting
|It|北京大学|北京|清华大学|ＡＣＭＥ|C++|Quill "NEAR" OR *|Mercury (planet)|Mercury Rising|松鹤（盆景品种）|鹤"""
NODES = [
    *(Node(name.strip()) for name in NAMES.split("|")),
    Node("1", properties={"code": "OSL", "city": "Gardermoen", "desc": "Main gateway of the north"}),
    Node("2", name="2026环湖长跑节", aliases=("环湖马拉松",)),
    Node(LONG),
    Node("twin1", name="Jo Park"),
    Node("twin2", name="Jo Park", properties={"office": "Tromsø"}),
    Node("note", properties={"data": "[User] thinks that oolong tea helps with staying awake on long night shifts"}),
    Node("笔记", properties={"data": "[User] 觉得乌龙茶能让自己在夜班的时候更加清醒。"}),
]


@pytest.fixture(scope="module")
async def lookup():
    graph = store(*NODES, *edges("Harbor Lights|painter|Zoë Åkesson"))

    async def resolve(text):
        return await LexicalResolver().resolve(text, graph, await graph.outline(), NodeFilter())

    yield resolve
    await graph.close()


@pytest.mark.parametrize(
    ("question", "first"),
    [
        ("who is the painter of the painting Harbor Lights?", ["Harbor Lights"]),
        ("who is the painter of harbor lights", ["harbor lights", "Harbor Lights"]),
        ("where was zoe akesson born", ["Zoë Åkesson"]),
        ("mary of wexford's father", ["mary_of_wexford"]),
        ("In which team is Ms. Brandvold?", ["Sabine Brandvold"]),
        ("who knows Sabine Brandvlod", ["Sabine Brandvold"]),
        ("who sells Transistors?", ["Transistor"]),
        ("who wrote It?", ["It"]),
        ("how many runways does OSL have?", ["1"]),
        ("which airport serves Gardermoen?", ["1"]),
        ("who owns acme", ["ＡＣＭＥ"]),
        ("who designed C++?", ["C++"]),
        ('Quill "NEAR" OR *', ['Quill "NEAR" OR *']),
        ("who is Jo Park?", ["twin1", "twin2"]),
        ("does Sabine Brandvold know Zoë Åkesson?", ["Sabine Brandvold", "Zoë Åkesson"]),
        ("北京大学的校长是谁", ["北京大学"]),
        ("清华在哪里", ["清华大学"]),
        ("哪些人参加了马拉松", ["2"]),
        ("what helps with staying awake?", ["note"]),
        ("喝什么能更加清醒", ["笔记"]),
        ("who wrote a very long night of rain and of wind over the old grey town by the sea", [LONG]),
        ("twin2", ["twin2"]),
        ("who is Jo Park of Tromso?", ["twin2", "twin1"]),
        ("how far is Mercury?", ["Mercury (planet)"]),
        ("我想知道松鹤产自哪里", ["松鹤（盆景品种）"]),
    ],
)
async def test_the_named_nodes_come_first(lookup, question, first):
    seeds = (await lookup(question)).seeds
    assert [seed.node_id for seed in seeds[: len(first)]] == first
    assert all(seed.mention == question[seed.start : seed.end] for seed in seeds)


@pytest.mark.parametrize("question", ["is it the xyzzy of plugh", '" OR * NEAR( \0', "?!", "量子"])
async def test_a_question_that_names_nothing_gets_suggestions(lookup, question):
    found = await lookup(question)
    assert [seed for seed in found.seeds if "NEAR" not in seed.node_id] == []
    assert found.seeds or found.suggestions


async def test_a_word_that_was_like_no_name_finds_one_that_is_written_later():
    graph = store(Node("Sabine Brandvold"))

    async def found():
        lookup = await LexicalResolver().resolve("who is Okonkow?", graph, await graph.outline(), NodeFilter())
        return [seed.node_id for seed in lookup.seeds]

    assert (await found(), await found()) == ([], [])
    await graph.write(Batch([Node("Okonkwo")]))
    assert await found() == ["Okonkwo"]
    await graph.close()
