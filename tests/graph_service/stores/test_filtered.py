import pytest

from graph_service import EdgeRead, NodeFilter, Scope
from graph_service.access.filtered import filtered
from jev_graph import Node, Step
from tests.support.graphs import edges, store

KNOWS = Step("knows", "out")


@pytest.fixture(params=[NodeFilter(exclude_labels=("Spy",)), NodeFilter(scopes=(Scope(("Person",)),))])
async def view(request):
    nodes = Node("ann", ("Person",)), Node("bob", ("Person",)), Node("a-spy", ("Spy",))
    whole = store(*nodes, *edges("ann|knows|bob", "ann|knows|a-spy", "a-spy|knows|bob", "a-spy|tails|ann"))
    yield filtered(whole, request.param)
    await whole.close()


async def test_no_read_shows_a_node_that_is_left_out(view):
    assert [node.id for node in await view.list_nodes("", 1)] == ["ann"]
    assert list(await view.find_named(["a-spy"])) == []
    assert await view.count_relations(["ann", "a-spy"]) == {"ann": {KNOWS: 1}}
    (found,) = await view.read_edges([EdgeRead(["ann", "a-spy"], KNOWS, 9)], NodeFilter())
    assert [(edge.src, edge.dst) for edge in found] == [("ann", "bob")]
    assert "spy" not in repr(await view.outline()).lower()


async def test_a_method_written_without_the_filter_is_absent(view):
    assert not any(hasattr(view, name) for name in ("write", "passing", "evaluate"))
