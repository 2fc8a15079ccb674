"""Routes a node on what the user replied, and asks again if that fits no route."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import takewhile

from explorer_service.settings import WorkflowSettings
from explorer_service.workflows.routers.local_router import LocalRouter
from explorer_service.workflows.routers.routing import JevRouter, fallback_step
from jev_graph._shared.workflow import BUILT_IN_NODES, USER
from jev_graph.workflow import Node, Transcript, Workflow
from jev_graph.workflow.v1 import transcript_pb2 as pb


def last_message(transcript: Transcript) -> str:
    return next((step.text for step in reversed(transcript.steps) if step.node in BUILT_IN_NODES), "")


def since_last_message(transcript: Transcript) -> Iterator[pb.Step]:
    """The nodes' steps, latest first."""
    return takewhile(lambda step: step.node not in BUILT_IN_NODES, reversed(transcript.steps))


@dataclass(frozen=True)
class Listener:
    workflow: Workflow
    local: LocalRouter
    jev: JevRouter | None
    settings: WorkflowSettings

    async def route(self, node: Node, routes: Mapping[str, str], asked: str, transcript: Transcript) -> pb.Step:
        """It has no target if no route fits."""
        if not self.jev:
            return await self.local.choose(routes, asked, last_message(transcript))
        step = await self.jev.choose(
            replace(self.workflow, self_loops=False), replace(node, routes=dict(routes)), transcript, ""
        )
        return step if step.rule == pb.RULE_JEV else pb.Step(verdict=step.verdict)

    def again(self, unsure: pb.Step, asked: str, transcript: Transcript) -> pb.Step:
        """Asks again, unless it has done so as often as it may."""
        repeats = 0
        for step in (step for step in reversed(transcript.steps) if step.node != USER):
            if step.rule != pb.RULE_REPEAT:
                break
            repeats += 1
        if repeats < self.settings.repeats:
            unsure.MergeFrom(
                pb.Step(text=f"{self.settings.repeat_text} {asked}".strip(), target=USER, rule=pb.RULE_REPEAT)
            )
        else:
            unsure.MergeFrom(fallback_step(self.workflow, f"no reply fitted a route, in {repeats + 1} tries"))
        return unsure
