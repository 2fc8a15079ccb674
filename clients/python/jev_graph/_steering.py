"""A pause as the caller sees it, and the caller's reply."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from jev_graph._errors import InvalidArgumentError
from jev_graph._findings import Doubt, Option, Reading
from jev_graph._model import Step
from jev_graph._shared import wire
from jev_graph.v1 import event_pb2 as pb
from jev_graph.v1.explorer_pb2 import SteerRequest


@dataclass(frozen=True)
class Offer:
    """A step that leads on from a branch, by `edge_count` edges. `chosen` if the decision would follow it.

    `nodes` names the branch's nodes by id. Following the offer expands `node_ids`: `dataclasses.replace` those.
    """

    branch: int
    route: str
    step: Step
    edge_count: int
    score: float | None
    chosen: bool
    node_ids: Sequence[str]
    nodes: Mapping[str, str] = field(repr=False)


@dataclass(frozen=True)
class Pause:
    """A decision that waits `seconds` for a reply. `action` is what it would do. Offers come best first.

    To end the walk and answer with one of the `readings`, reply with it. A pause that has `doubts` comes
    in place of an unsure result, and has no offers or readings: reply with one of their options.
    """

    round: int
    action: str
    doubt: str
    seconds: float
    offers: Sequence[Offer]
    readings: Sequence[Reading] = ()
    doubts: Sequence[Doubt] = ()


Reply: TypeAlias = Literal["continue", "stop"] | Iterable[Offer] | Reading | Option


def read_doubt(message: pb.Doubt) -> Doubt:
    return Doubt(message.text, message.start, message.end, tuple(Option(o.id, o.text) for o in message.options))


class PauseReader:
    """Follows a run's events, and makes a Pause of each whole run_paused."""

    def __init__(self) -> None:
        self._routes: dict[int, str] = {}
        self._names: dict[str, str] = {}
        self._scores: dict[tuple[int, Step], float] = {}
        self._action = ""
        self._readings: list[Reading] = []
        self._more = False
        self._paused = pb.RunPaused()

    def read(self, event: pb.Event) -> Pause | None:
        self._routes |= enumerate(seed.name for seed in event.seeds_resolved.seeds)
        for branch in event.round_finished.branches:
            self._routes[branch.id] = f"{self._routes[branch.parent]} {wire.read_step(branch.step)}"
        self._names |= {visited.node.id: visited.node.name for visited in event.subgraph_updated.nodes}
        if event.HasField("decision_received"):
            decision = event.decision_received
            self._action = wire.enum_word(pb.Action, decision.action)
            self._scores |= {(s.branch, wire.read_step(s.step)): s.score for s in decision.allow}
            readings = [Reading(each.text, each.query, each.score, each.trace) for each in decision.readings]
            self._readings, self._more = (self._readings if self._more else []) + readings, decision.more
        self._paused.MergeFrom(event.run_paused)
        if not event.HasField("run_paused") or event.run_paused.more:
            return None
        paused, self._paused = self._paused, pb.RunPaused()
        if doubts := [*map(read_doubt, paused.doubts)]:
            return Pause(paused.round, "stop", paused.doubt, paused.timeout_seconds, (), (), doubts)
        offers = self._offers(paused)
        return Pause(paused.round, self._action, paused.doubt, paused.timeout_seconds, offers, self._readings)

    def _offers(self, paused: pb.RunPaused) -> list[Offer]:
        nodes: dict[int, dict[str, str]] = {}
        chosen: dict[int, list[str]] = {}
        for node in paused.nodes:
            nodes.setdefault(node.branch, {})[node.node_id] = self._names[node.node_id]
            if node.chosen:
                chosen.setdefault(node.branch, []).append(node.node_id)
        expanded = {branch: tuple(chosen.get(branch) or names) for branch, names in nodes.items()}
        offers = []
        for offered in paused.steps:
            branch, step = offered.branch, wire.read_step(offered.step)
            score, route = self._scores.get((branch, step)), self._routes[branch]
            offers.append(
                Offer(branch, route, step, offered.edge_count, score, offered.chosen, expanded[branch], nodes[branch])
            )
        return sorted(offers, key=lambda offer: (not offer.chosen, -(offer.score or 0)))


def steering_request(pause: Pause, reply: Reply) -> SteerRequest:
    verbs = {"continue": pb.VERB_CONTINUE, "stop": pb.VERB_STOP}
    if isinstance(reply, str) and reply in verbs:
        return SteerRequest(steering=pb.Steering(round=pause.round, verb=verbs[reply]))
    if isinstance(reply, Reading) and reply in pause.readings:
        steering = pb.Steering(round=pause.round, verb=pb.VERB_READ, reading=pause.readings.index(reply))
        return SteerRequest(steering=steering)
    if isinstance(reply, Option) and any(reply in doubt.options for doubt in pause.doubts):
        return SteerRequest(steering=pb.Steering(round=pause.round, verb=pb.VERB_CHOOSE, choice=reply.id))
    offers = list(reply) if isinstance(reply, Iterable) and not isinstance(reply, str) else [None]
    proposed = {offer.branch: offer.node_ids for offer in pause.offers}
    expansions = []
    for offer in offers:
        if not isinstance(offer, Offer) or isinstance(offer.node_ids, str):
            message = (
                'steer must return "continue", "stop" or a list of offers, or one of the pause\'s readings or options'
            )
            raise InvalidArgumentError("BAD_STEERING", message)
        if offer.node_ids:
            node_ids = () if offer.node_ids == proposed.get(offer.branch) else offer.node_ids
            expansions.append(pb.Expansion(branch=offer.branch, step=wire.step_message(offer.step), node_ids=node_ids))
    verb = pb.VERB_EDIT if expansions else pb.VERB_STOP
    return SteerRequest(steering=pb.Steering(round=pause.round, verb=verb, expansions=expansions))
