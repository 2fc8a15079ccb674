"""One step of a node: its memories, its reply and its route."""

from dataclasses import dataclass

from explorer_service.api.servicer import ExplorerServicer
from explorer_service.workflows import functions
from explorer_service.workflows.call import Call
from explorer_service.workflows.chat import Chat, Said
from explorer_service.workflows.conversation import messages
from explorer_service.workflows.markers import take_markers
from explorer_service.workflows.memories import recall
from explorer_service.workflows.routing import JevRouter, by_marker
from jev_graph._shared.workflow import END, USER
from jev_graph.workflow import Node, Transcript, Workflow
from jev_graph.workflow.v1 import transcript_pb2 as pb


@dataclass(frozen=True)
class Speaker:
    """`jev` is set if the workflow's router is Jev."""

    workflow: Workflow
    explorer: ExplorerServicer
    chat: Chat
    jev: JevRouter | None
    call: Call

    async def step(self, node: Node, transcript: Transcript) -> pb.Step:
        if self.jev and node.type == "connect" and not (node.tools or node.memories):
            # Such a node has nothing to say unless the way is unclear, so the chat model is spared.
            step = await self.jev.choose(self.workflow, node, transcript, "")
            if step.rule == pb.RULE_JEV and step.target not in (USER, END, node.name):
                step.node = node.name
                return step
        said, calls = await self._speak(node, transcript)
        text, _ = take_markers(said.text)
        if any(call.name == self.workflow.exit_function for call in calls):
            step = pb.Step(target=END, rule=pb.RULE_EXIT_FUNCTION)
        elif calls:
            step = pb.Step(target=node.name, rule=pb.RULE_TOOL_RETURN)
        elif self.jev:
            step = await self.jev.choose(self.workflow, node, transcript, text)
        else:
            step = by_marker(self.workflow, node, said.text)
        step.MergeFrom(pb.Step(node=node.name, text=text, tool_calls=calls, model=said.model))
        return step

    async def _speak(self, node: Node, transcript: Transcript) -> tuple[Said, list[pb.ToolCall]]:
        facts = {}
        for memory in node.memories:
            recalled = await recall(self.explorer, memory, node, transcript)
            self.call.emit(memory_recalled=recalled)
            facts[memory] = recalled.facts
        tools = functions.offered(self.workflow, node)
        return await self.chat.ask(
            self.call,
            node.name,
            messages(self.workflow, node, transcript, facts),
            lambda said: (said, functions.read_calls(said.calls, tools, len(transcript.entries) + 1)),
            self.explorer.config.workflows.reply_retries,
            [functions.declaration(tool) for tool in tools.values()],
        )
