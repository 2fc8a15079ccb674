"""What to ask about a reading that cannot be given as it is."""

from dataclasses import dataclass

from explorer_service.answering.candidate import Candidate
from explorer_service.answering.coverage import STANDS_FOR
from explorer_service.answering.doubting import namesakes
from explorer_service.answering.doubting.aspects import Pin, read_pin
from explorer_service.answering.doubting.doubts import (
    Alternative,
    Question,
    as_doubt,
    questions,
    span_text,
    whole_question,
)
from explorer_service.answering.pool import Pool
from explorer_service.answering.trials import Trials
from explorer_service.reading.grammar.forms import Arithmetic, find
from explorer_service.reading.grammar.holding import attributes_of
from explorer_service.reading.linking.literals import Mentions
from explorer_service.reading.wording.forms import Wording
from jev_graph import Doubt, Option
from service_runtime.serving.pacing import in_thread

MOST_DOUBTS, MOST_OPTIONS = 3, 5
# So many rivals are run, to see whether they give another table.
_MOST_RIVALS = 16
# Past the first few, a rival whose log-probability is this far under the leader's is all but never the one meant.
_FEW_RIVALS, _FAR_BEHIND = 3, 6.0


@dataclass
class Asking:
    pool: Pool
    trials: Trials
    wording: Wording
    mentions: Mentions

    @property
    def asked(self) -> list[range]:
        """The words that the last choice asks to be offered other meanings for."""
        return [pin.words for pin in self.pool.pins[-1:] if pin.asks]

    async def _run(self, candidate: Candidate) -> Candidate:
        candidate.trial = candidate.trial or await self.trials.run(candidate.query)
        return candidate

    def may_merge(self, leader: Candidate) -> bool:
        return bool(namesakes.namesakes(leader, self.wording.catalog, self.pool.pins))

    async def which_nodes(self, leader: Candidate) -> list[Doubt]:
        """A doubt for each name of several nodes, unless the answer is the same for each of them."""
        doubts = []
        for literal, seeds in namesakes.namesakes(leader, self.wording.catalog, self.pool.pins):
            for seed in seeds[:_MOST_RIVALS]:
                if (await self._run(self.pool.narrowed(leader, literal, seed.node_id))).result != leader.result:
                    options = namesakes.options(literal, seeds, self.mentions, self.wording)
                    doubts.append(Doubt(*span_text(leader.coverage, literal.words), tuple(options)))
                    break
        return doubts

    async def _rivals(self, leader: Candidate) -> list[Candidate]:
        """A reading that gives no table, or the leader's, is none."""
        await in_thread(self.pool.widen)
        others = [each for each in self.pool.repeatable if each is not leader and not each.void]
        # Where a team has defined its formulas, one that the network made up is the last to be meant.
        if self.wording.catalog.metrics:
            others.sort(key=_is_made_up)
        if self.asked:
            about = questions(leader, others, self.wording, self.asked)[0].alternatives
            others = [each.candidate for each in about if each.candidate is not leader]
        elif not self.pool.pins:
            others[_FEW_RIVALS:] = (each for each in others[_FEW_RIVALS:] if each.prior > leader.prior - _FAR_BEHIND)
        rivals = [await self._run(each) for each in others[:_MOST_RIVALS]]
        return [each for each in rivals if each.table is not None and each.result not in (leader.result, None)]

    async def questions(self, leader: Candidate) -> list[Question]:
        """With every option that lies within reach."""
        return questions(leader, await self._rivals(leader), self.wording, self.asked)

    async def doubts(self, leader: Candidate) -> list[Doubt]:
        """As few and as short as a person can take in. The way to go on with the leader is among them.

        A leader that only the walk or a decider's picks found gives way to the likeliest reading.
        After a choice, or with no span in doubt, whole readings are offered too, so that the asking has an end.
        """
        await in_thread(self.pool.widen)
        if (repeatable := self.pool.repeatable) and leader not in repeatable:
            leader = await self._run(repeatable[0])
        rivals = await self._rivals(leader)
        found = [_shortened(each, leader) for each in questions(leader, rivals, self.wording, self.asked)]
        if not self.asked and (self.pool.pins or not found):
            whole = _shortened(whole_question(leader, rivals, self.wording), leader)
            shown = {each.candidate for each in whole.alternatives}
            found = [
                question
                for question in found
                if question.words != whole.words
                and (question.words in leader.coverage.left_out or {e.candidate for e in question.alternatives} - shown)
            ]
            found[MOST_DOUBTS - 1 :] = [whole] if shown else []
        return [as_doubt(each, leader.coverage) for each in found[: 1 if self.asked else MOST_DOUBTS]]


def _is_made_up(candidate: Candidate) -> bool:
    """Whether it computes with a field that no word stands for."""
    operands = (item for formula in find(candidate.form, Arithmetic) for item in attributes_of(formula))
    return any(candidate.coverage.pointing([item]).max() < STANDS_FOR for item in operands)


def _shortened(question: Question, leader: Candidate) -> Question:
    kept = [each for each in question.alternatives if each.candidate is not leader][: MOST_OPTIONS - 1]
    shown = [each for each in question.alternatives if each.candidate is leader or each in kept]
    return question._replace(alternatives=[_settling(each, question.words) for each in shown])


def _settling(alternative: Alternative, words: range) -> Alternative:
    """An option that tells of other routes is worded as its whole reading, so picking it needs no second yes."""
    option, candidate = alternative
    if candidate.coverage.left_out or not candidate.whole <= read_pin(option.id, words.stop).has:
        return alternative
    return Alternative(Option(Pin(words, candidate.whole, whole=True).id, option.text), candidate)
