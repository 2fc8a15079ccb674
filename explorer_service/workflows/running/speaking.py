"""One step of a node: its memories, its reply and its route."""

from dataclasses import dataclass

from explorer_service.api.servicer import ExplorerServicer
from explorer_service.workflows.call import Call
from explorer_service.workflows.chat import Chats, Said
from explorer_service.workflows.routers.listening import Listener, last_message, since_last_message
from explorer_service.workflows.routers.markers import take_markers
from explorer_service.workflows.routers.phrasing import is_farewell
from explorer_service.workflows.routers.routing import JevRouter, by_marker, fallback_step, routes_of
from explorer_service.workflows.running import functions
from explorer_service.workflows.running.conversation import messages
from explorer_service.workflows.running.guided import Guide
from explorer_service.workflows.running.memories import recall
from explorer_service.workflows.running.scripted import Script
from jev_graph._shared.workflow import END, USER, is_scripted
from jev_graph.workflow import Node, Transcript, Workflow
from jev_graph.workflow.v1 import transcript_pb2 as pb

_WHAT = "What do you need help with?"


@dataclass(frozen=True)
class Speaker:
    """`jev` is set if the workflow's router is Jev."""

    workflow: Workflow
    explorer: ExplorerServicer
    chats: Chats
    listener: Listener
    jev: JevRouter | None
    call: Call

    async def entry(self, node: Node, transcript: Transcript) -> pb.Entry:
        """The node's next step, without its number."""
        if is_scripted(node):
            return await Script(self.workflow, self.explorer, self.listener).step(node, transcript)
        return pb.Entry(step=await self._step(node, transcript))

    async def _connected(self, node: Node, transcript: Transcript) -> pb.Step | None:
        """The local router's way on from the user's last message, unless this node has had its turn with that."""
        routes = {target: when for target, when in node.routes.items() if target not in (USER, node.name)}
        fresh = last_message(transcript).strip() and all(
            step.node != node.name for step in since_last_message(transcript)
        )
        step = await self.listener.route(node, routes, "", transcript) if fresh else pb.Step()
        if step.target or self.chats.has("run"):
            return step if step.target else None
        return (
            self.listener.again(step, _WHAT, transcript)
            if fresh
            else pb.Step(text=_WHAT, target=USER, rule=pb.RULE_WAIT)
        )

    async def _by_local(self, node: Node, transcript: Transcript, text: str) -> pb.Step:
        """A question waits for its answer. Otherwise the conditions are judged against the last two turns."""
        routes = routes_of(self.workflow, node)
        if USER in routes and text.endswith(("?", "？")):
            return pb.Step(target=USER, rule=pb.RULE_LOCAL)
        if len(routes) == 1:
            return pb.Step(target=next(iter(routes)), rule=pb.RULE_LOCAL)
        step = await self.listener.local.choose(
            routes, "", f"{last_message(transcript)} The assistant has answered: {text}"
        )
        if step.target in ("", USER) and END in routes and is_farewell(last_message(transcript)):
            step.MergeFrom(pb.Step(target=END, detail="the user took leave"))
        if not step.target:
            unsure = "the local router found no route"
            step.MergeFrom(
                pb.Step(target=USER, detail=unsure) if USER in routes else fallback_step(self.workflow, unsure)
            )
        return step

    async def _step(self, node: Node, transcript: Transcript) -> pb.Step:
        connects, local = node.type == "connect" and not (node.tools or node.memories), self.workflow.router == "local"
        if local and connects and (found := await self._connected(node, transcript)):
            found.node = node.name
            return found
        if self.jev and connects:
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
        elif local:
            step = await self._by_local(node, transcript, text)
        else:
            step = by_marker(self.workflow, node, said.text)
        # A guided model must say something even to route, and the next node would copy it.
        if connects and self.explorer.config.workflows.guided and step.target not in (USER, END):
            text = ""
        step.MergeFrom(pb.Step(node=node.name, text=text, tool_calls=calls, model=said.model))
        if calls and said.reasoning is not None:
            step.reasoning_content = said.reasoning
        return step

    async def _speak(self, node: Node, transcript: Transcript) -> tuple[Said, list[pb.ToolCall]]:
        facts = {}
        for memory in node.memories:
            recalled = await recall(self.explorer, memory, node, transcript)
            self.call.emit(memory_recalled=recalled)
            facts[memory] = recalled.facts
        tools = functions.offered(self.workflow, node)
        settings, chat = self.explorer.config.workflows, self.chats.get("run")

        def read(said: Said) -> tuple[Said, list[pb.ToolCall]]:
            return said, functions.read_calls(said.calls, tools, len(transcript.entries) + 1)

        shown = messages(self.workflow, node, transcript, facts, markers=not settings.guided)
        if not settings.guided:
            declared = [functions.declaration(tool) for tool in tools.values()]
            return await chat.ask(self.call, node.name, shown, read, settings.reply_retries, declared)
        routes = routes_of(self.workflow, node) if self.workflow.router == "marker" else {}
        return read(
            await Guide(chat, self.call, node.name, settings.reply_retries).turn(shown, tools, routes, transcript)
        )
