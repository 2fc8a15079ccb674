"""A node's memories: graphs that are explored before it speaks."""

from explorer_service.api.servicer import ExplorerServicer
from jev_graph import NotFoundError, Result
from jev_graph._shared.workflow import BUILT_IN_NODES
from jev_graph.v1.explorer_pb2 import ExploreRequest
from jev_graph.workflow import Node, Transcript
from jev_graph.workflow.v1.service_pb2 import MemoryRecalled

# A message such as "yes, please" names nothing, so the ones before it are tried.
_MESSAGES_TRIED = 3


async def recall(explorer: ExplorerServicer, memory: str, node: Node, transcript: Transcript) -> MemoryRecalled:
    """Explores as the current caller, so their token decides what is read."""
    said = [step.text for step in transcript.steps if step.node in BUILT_IN_NODES and step.text.strip()]
    questions = said[::-1][:_MESSAGES_TRIED] or [node.duty.strip() or node.name]
    most = explorer.config.limits.max_question_bytes
    questions = [question.strip().encode()[:most].decode(errors="ignore") for question in questions]
    for question in questions:
        if result := await explored(explorer, ExploreRequest(question=question, graph=memory)):
            facts = result.export("text", max_bytes=explorer.config.workflows.memory_bytes)
            return MemoryRecalled(node=node.name, memory=memory, question=question, facts=facts)
    return MemoryRecalled(node=node.name, memory=memory, question=questions[0])


async def explored(explorer: ExplorerServicer, request: ExploreRequest) -> Result | None:
    """None if the question names nothing."""
    try:
        return await explorer.result(request)
    except NotFoundError as error:
        if error.reason != "NO_SEED":
            raise
        return None
