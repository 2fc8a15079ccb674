"""What the runs of one question share, where it is asked again and again with other deciders or choices."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cache

from explorer_service.answering.trials import Trial
from explorer_service.reading.linking.pruning import PrunedSchema
from explorer_service.reading.model.decoding import Bias, Decoder
from explorer_service.reading.model.weights import Weights


@dataclass
class Memo:
    """It is for one caller, graph and moment, so only measuring uses it. `trials` are by their query's bytes."""

    trials: dict[bytes, Trial] = field(default_factory=dict)
    _decoders: dict[Hashable, Decoder] = field(default_factory=dict)

    def decoder(self, schema: PrunedSchema, weights: Weights, bias: Bias | None) -> Decoder:
        linked = schema.linked
        # A choice may have left a name only one of its nodes.
        nodes = (seed.node_id for each in linked.literals for match in each.matches.values() for seed in match.seeds)
        if (key := (linked.question, *linked.earlier, *nodes)) not in self._decoders:
            decoder = self._decoders[key] = Decoder(schema, weights, bias)
            vars(decoder).update(likeliest=cache(decoder.likeliest), detours=cache(decoder.detours))
        return self._decoders[key]
