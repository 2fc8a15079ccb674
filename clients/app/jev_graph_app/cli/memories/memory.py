"""jev-graph memory"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from jev_graph_app.cli import options

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from jev_graph.memory import Memory
    from jev_graph_app.cli.connecting import Target

app = typer.Typer(help="Keep an agent's memories in a graph, and recall them.", no_args_is_help=True)

_EXPORT_VERSION = 1
_GraphService = Annotated[
    str, Option(metavar="HOST:PORT", show_default=False, help="Use a running graph service, whose graph --graph names.")
]
_Owner = Annotated[str | None, Option(metavar="ID", help="Only for this user or agent.")]
_User = Annotated[str | None, Option(metavar="ID", help="Only what was said with this user.")]
_Scene = Annotated[str | None, Option(metavar="ID", help="Only from this scene.")]


def opened(target: "Target", graph_service: str, writable: bool) -> "AbstractContextManager[Memory]":
    from jev_graph.memory import Memory

    config = target.config()
    if graph_service or target.explorer:
        token = config.client.token.get_secret_value() if config.client.token else None
        tls = config.client.tls.chosen()
        return Memory(graph_service, target.explorer or None, graph=target.graph, token=token, tls=tls)
    from jev_graph_app._memory import open_memory

    return open_memory(target.graph, writable=writable, config=config)


def _for_writing(context: typer.Context, graph: str, graph_service: str) -> "AbstractContextManager[Memory]":
    from jev_graph_app.cli.connecting import Target

    if not (graph or graph_service or context.obj):
        raise typer.BadParameter("give --graph or --graph-service")
    # A write needs no decider, so none is loaded.
    return opened(Target(context.obj, graph, graph_service, "rules"), graph_service, True)


def _for_changing(context: typer.Context, graph: str, graph_service: str) -> "AbstractContextManager[Memory]":
    """A store that is absent is not created."""
    from jev_graph import NotFoundError
    from jev_graph_app._config import load_config, store_settings

    if graph and not graph_service:
        source = store_settings(load_config(context.obj), graph).source
        if source and "://" not in source and not Path(source).expanduser().exists():
            raise NotFoundError("NO_SUCH_FILE", f"there is no store {source}")
    return _for_writing(context, graph, graph_service)


@app.command()
def add(
    context: typer.Context,
    text: Annotated[str, Argument(help="The user's if it starts with \"[User]\", and else the agent's.")],
    user: Annotated[str, Option(metavar="ID")],
    agent: Annotated[str, Option(metavar="ID")],
    scene: Annotated[str, Option(metavar="ID")],
    graph: options.Graph = "",
    graph_service: _GraphService = "",
    conversation: Annotated[str | None, Option(metavar="ID", help="By default, the memory's UTC day.")] = None,
    at: Annotated[
        str | None, Option(metavar="TIME", help="ISO 8601, and UTC if it has no offset. By default now.")
    ] = None,
    replaces: Annotated[
        str | None, Option(metavar="MEMORY", help="The id or text of an older memory, which is kept and marked.")
    ] = None,
) -> None:
    """Store one memory and print its id. A SQLite store that is absent is created."""
    from jev_graph._shared.memory import Entry

    Entry(text, user, agent, scene, conversation, at)  # refused before any store is created
    with _for_writing(context, graph, graph_service) as memory:
        print(
            memory.add(text, user=user, agent=agent, scene=scene, conversation=conversation, at=at, replaces=replaces)
        )


@app.command("import")
def import_mem0(
    context: typer.Context,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="JSON Lines of mem0 export records.")],
    graph: options.Graph = "",
    graph_service: _GraphService = "",
) -> None:
    """Store mem0 export records. A bad record changes nothing, and nor does importing twice."""
    import json

    from jev_graph import InvalidArgumentError
    from jev_graph._shared.memory import Entry
    from service_runtime.json_lines import read_lines

    entries = []
    for file in files:
        for number, line in read_lines(file, "BAD_MEMORY"):
            try:
                entries.append(Entry.from_mem0(json.loads(line)))
            except (ValueError, RecursionError, InvalidArgumentError) as error:
                problem = error if isinstance(error, InvalidArgumentError) else "not a whole JSON record"
                raise InvalidArgumentError("BAD_MEMORY", f"{file}, line {number}: {problem}") from None
    if not entries:
        raise InvalidArgumentError("BAD_MEMORY", f"no record is in {', '.join(map(str, files))}")
    with _for_writing(context, graph, graph_service) as memory:
        memory._store(entries)
    print(f"Records: {len(entries):,} read, of {len({entry.id for entry in entries}):,} distinct memories.")


@app.command()
def forget(
    context: typer.Context,
    memory: Annotated[str, Argument(help="Its id, or its exact text.")],
    graph: options.Graph = "",
    graph_service: _GraphService = "",
    owner: _Owner = None,
    user: _User = None,
) -> None:
    """Remove a memory from the graph and from search. Exits 1 if there is none."""
    from jev_graph import NotFoundError

    with _for_changing(context, graph, graph_service) as memories:
        if not memories.forget(memory, owner=owner, user=user):
            raise NotFoundError("UNKNOWN_MEMORY", f"{'the graph' if owner is None else owner} has no such memory")
    print("Forgotten.")


@app.command()
def erase(
    context: typer.Context,
    user: Annotated[str, Option(metavar="ID")],
    graph: options.Graph = "",
    graph_service: _GraphService = "",
    scrub: Annotated[
        bool, Option("--scrub", help="Refuse a store whose files would keep traces. SQLite keeps none.")
    ] = False,
) -> None:
    """Remove a user, what was said with them, and what was drawn only from that."""
    with _for_changing(context, graph, graph_service) as memories:
        erased = memories.erase(user, scrub=scrub)
    traces = "The file was scrubbed." if erased.scrubbed else "The store's own files may keep traces."
    print(f"Memories erased: {erased:,}. {traces}")
    if erased.unattributed:
        print(f"Older memories that were kept, since they do not say whom they were with: {erased.unattributed:,}.")


@app.command()
def index(context: typer.Context, graph: options.Graph = "", graph_service: _GraphService = "") -> None:
    """Store a vector for each memory that has none, such as those from an earlier release or another encoder."""
    from jev_graph import UnavailableError
    from jev_graph.v1.memory_pb2 import RecallRequest
    from jev_graph_app.cli.output import note

    with _for_changing(context, graph, graph_service) as memories:
        before = None
        while left := memories._call("Recall", RecallRequest(question="anything")).unembedded:
            if left == before:
                raise UnavailableError("ENCODER_UNAVAILABLE", "the encoder cannot be downloaded")
            note(f"{(before := left):,} to go.")
    print("Every memory has its vector.")


def _line(text: str, at: object, replaced: object) -> str:
    return f"{text} ({', '.join(filter(None, [str(at or '')[:10] or 'no date', 'replaced' if replaced else '']))})"


@app.command("list")
def list_memories(
    context: typer.Context,
    graph: options.Graph = "",
    explorer: options.Explorer = "",
    owner: _Owner = None,
    user: _User = None,
    scene: _Scene = None,
    json: Annotated[bool, Option("--json", help="Export them whole, as one JSON object a line.")] = False,
) -> None:
    """Print memories, oldest first. With --user alone, everything said with that user."""
    from dataclasses import asdict

    from jev_graph._shared.terminal import escaped
    from jev_graph_app.cli.connecting import Target
    from jev_graph_app.cli.output import print_json

    with opened(Target(context.obj, graph, explorer, "rules"), "", False) as memory:
        found = sorted(memory.memories(owner=owner, user=user, scene=scene), key=lambda each: each.at)
    for each in found:
        if json:
            print_json({"version": _EXPORT_VERSION, **asdict(each)})
        else:
            print(escaped(f"{_line(each.text, each.at, each.replaced_by)}  {each.id}"))


@app.command()
def recall(
    context: typer.Context,
    question: Annotated[list[str], Argument(metavar="QUESTION...", help="In plain language.")],
    graph: options.Graph = "",
    explorer: options.Explorer = "",
    owner: _Owner = None,
    user: _User = None,
    scene: _Scene = None,
    limit: Annotated[int | None, Option(metavar="N", help="The most memories to give. By default 10.")] = None,
    json: options.Json = False,
    decider: options.Decider = None,
    max_nodes: options.MaxNodes = None,
    jev_log: options.JevLog = None,
    no_jev_log: options.NoJevLog = False,
) -> None:
    """Print the memories that fit a question, best first."""
    from jev_graph._shared.terminal import escaped
    from jev_graph_app.cli.connecting import Target, given
    from jev_graph_app.cli.output import note, print_json

    target = Target(context.obj, graph, explorer, decider, jev_log=jev_log, no_jev_log=no_jev_log)
    with opened(target, "", False) as memory:
        request = given(owner=owner, user=user, scene=scene, limit=limit, decider=decider, max_nodes=max_nodes)
        result = memory.recall(" ".join(question), **request)
    if json:
        print_json(result.to_dict())
        return
    facts = {node.id: node.properties for node in result.nodes}
    for number, answer in enumerate(result.answers, 1):
        line = _line(answer.text, *map(facts[answer.node_id].get, ("at", "replaced_by")))
        print(escaped(f"{number:3}. {line} ({answer.score:.2f})  {answer.node_id}"))
    if not result.answers:
        print("No memory fits.")
    for line in (
        *(f"Cut by {c.limit}: {c.detail}" for c in result.cuts[:3]),
        *(f"Warning: {w}" for w in result.warnings),
    ):
        note(line)


@app.command()
def check(context: typer.Context, graph: options.Graph = "", json: options.Json = False) -> None:
    """Count the edges by type, and list each that breaks the schema. Exits 1 if any does."""
    from jev_graph_app._config import load_config, store_settings
    from jev_graph_app.cli.memories.memory_check import check_store

    raise typer.Exit(int(not check_store(store_settings(load_config(context.obj), graph), json)))
