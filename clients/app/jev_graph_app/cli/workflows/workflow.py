"""jev-graph workflow"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from jev_graph_app.cli import options

app = typer.Typer(help="Turn a written procedure into a workflow, and run it.", no_args_is_help=True)


class _Mode(StrEnum):
    select = "select"
    all = "all"


class _Router(StrEnum):
    marker = "marker"
    jev = "jev"
    local = "local"


_File = Annotated[Path, Argument(help="A workflow, or EvoFabric's breakdown or description.")]
_Tools = Annotated[
    Path | None, Option(metavar="FILE.py", help="Python code, which is run. Its public functions are the tools.")
]
_Memories = Annotated[
    list[str] | None,
    Option(metavar="NAME[=TEXT]", help="A graph that nodes may read, and what it knows. May be repeated."),
]


@app.command()
def generate(
    context: typer.Context,
    sop: Annotated[Path, Argument(help="The procedure, as text or Markdown in UTF-8.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for workflow.yaml, uncovered.txt and the cache.")],
    outline: Annotated[bool, Option("--outline", help="Draft it from headings and steps, with no chat model.")] = False,
    stepwise: Annotated[
        bool, Option("--stepwise", help="Start from the outline, and ask a small model about each node.")
    ] = False,
    tools: _Tools = None,
    memory: _Memories = None,
    state: Annotated[
        list[str] | None, Option(metavar="NAME[:TYPE][=TEXT]", help="A state field to declare. May be repeated.")
    ] = None,
    tool_mode: _Mode = _Mode.select,
    memory_mode: _Mode = _Mode.select,
    instruction: Annotated[str | None, Option(metavar="TEXT", help="Add this to the global instruction.")] = None,
    router: _Router = _Router.marker,
    fallback: Annotated[str | None, Option(metavar="NODE", help="Where to go with no route. By default, end.")] = None,
    self_loops: Annotated[bool, Option("--self-loops", help="Let every node choose itself.")] = False,
    exit_function: Annotated[str | None, Option(metavar="NAME", help="A function that ends the run.")] = None,
    retries: Annotated[int, Option(min=0, max=20, metavar="N", help="After an invalid reply, in each stage.")] = 5,
    split_prompt: Annotated[Path | None, Option(metavar="FILE", help="Replace the prompt of stage one.")] = None,
    complete_prompt: Annotated[Path | None, Option(metavar="FILE", help="Replace the prompt of stage two.")] = None,
    force: Annotated[bool, Option("--force", help="Replace a workflow.yaml that was edited.")] = False,
    explorer: options.Explorer = "",
    quiet: options.Quiet = False,
) -> None:
    """Split a procedure into nodes, and report the passages that no node carries."""
    from jev_graph._shared.workflow import PROMPT_BYTES, SOP_BYTES
    from jev_graph.workflow import WorkflowClient
    from jev_graph_app.cli.connecting import given
    from jev_graph_app.cli.workflows import workflow_inputs as inputs
    from jev_graph_app.cli.workflows.workflow_output import narrate, write_generated

    if outline and stepwise:
        raise typer.BadParameter("give --outline or --stepwise, not both")
    text = inputs.read_text(sop, SOP_BYTES)
    chosen = given(
        method="outline" if outline else "stepwise" if stepwise else None,
        tools=inputs.functions(tools),
        memories=inputs.pairs(memory, "--memory"),
        state=inputs.state_fields(state),
        tool_mode=tool_mode.value,
        memory_mode=memory_mode.value,
        global_instruction=instruction,
        router=router.value,
        fallback=fallback,
        self_loops=self_loops,
        exit_function=exit_function,
        retries=retries,
        split_prompt=split_prompt and inputs.read_text(split_prompt, PROMPT_BYTES),
        complete_prompt=complete_prompt and inputs.read_text(complete_prompt, PROMPT_BYTES),
        on_event=None if quiet else narrate,
    )
    with inputs.connect(context.obj, explorer) as client:
        generated = WorkflowClient(client).generate(text, cache=out, **chosen)
    write_generated(generated, out, force)


@app.command()
def check(file: _File, tools: _Tools = None, json: options.Json = False) -> None:
    """List what would keep a workflow from running. Exits 1 if anything would."""
    from dataclasses import asdict

    from jev_graph import workflow
    from jev_graph._shared.terminal import counted, escaped
    from jev_graph_app.cli.output import print_json
    from jev_graph_app.cli.workflows import workflow_inputs as inputs

    loaded = inputs.read_workflow(file)
    problems = workflow.check(loaded, tools=inputs.functions(tools) if tools else None)
    if json:
        print_json({"problems": [asdict(problem) for problem in problems]})
    else:
        lines = [escaped(f"{problem.message} ({problem.kind})") for problem in problems]
        print(*lines, f"{counted(len(loaded.nodes), 'node')}, {counted(len(problems), 'problem')}.", sep="\n")
    raise typer.Exit(int(bool(problems)))


@app.command()
def show(file: _File) -> None:
    """Print a workflow as a Mermaid flowchart."""
    from jev_graph.workflow import mermaid
    from jev_graph_app.cli.workflows.workflow_inputs import read_workflow

    print(mermaid(read_workflow(file)), end="")


@app.command()
def run(
    context: typer.Context,
    file: _File,
    message: Annotated[list[str] | None, Argument(metavar="MESSAGE...", help="The user's opening message.")] = None,
    tools: _Tools = None,
    graph: Annotated[
        list[str] | None, Option(metavar="NAME=PATH", help="The graph behind a memory. May be repeated.")
    ] = None,
    state: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="A state field: text, or JSON for other types.")
    ] = None,
    transcript: Annotated[
        Path | None, Option(metavar="FILE", help="Keep the run in this file. If it exists, resume from it.")
    ] = None,
    router: Annotated[_Router | None, Option(help="In place of the workflow's.")] = None,
    max_steps: Annotated[int | None, Option(min=1, metavar="N", help="In place of the workflow's.")] = None,
    explorer: options.Explorer = "",
    quiet: options.Quiet = False,
) -> None:
    """Talk to a workflow in the terminal. Exits 0 only if it completes or calls its exit function."""
    from dataclasses import replace

    from jev_graph.workflow import WorkflowClient
    from jev_graph_app.cli.connecting import given
    from jev_graph_app.cli.workflows import workflow_inputs as inputs
    from jev_graph_app.cli.workflows.workflow_talk import talk

    workflow = replace(inputs.read_workflow(file), **given(router=router and router.value, max_steps=max_steps))
    functions, values = inputs.functions(tools), inputs.state_values(workflow, state)
    memories = {name for node in workflow.nodes for name in node.memories}
    with inputs.connect(context.obj, explorer, memories, inputs.pairs(graph, "--graph")) as client:
        status = talk(WorkflowClient(client), workflow, " ".join(message or ()), functions, values, transcript, quiet)
    raise typer.Exit(status)
