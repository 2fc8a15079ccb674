"""Learns the judge: the chance that each of a question's readings is right."""

from collections import Counter
from collections.abc import Sequence

import torch
from torch import nn

from explorer_service.reading.model.weights import JudgeWeights
from training.learning.network import NEVER
from training.stages.examine import OTHERS, WEIGHTS, Heat

_UNITS, _STEPS, _RATE = 12, 500, 0.03
_LINEAR_DECAY, _HIDDEN_DECAY = 2e-4, 1.2e-3
# More of any of these can only lower a reading's chance, however the examples happen to fall.
_FAULTS = {
    *("not held", "log not held", "operation lacking", "operation unasked", "unsaid step", "detour", "unsaid guess"),
    *("weak name", "part of a name", "name left unsaid", "name respelt", "several names", "name as a value"),
    *("unused period", "unused number", "refused", "behind the walk's best", "doubt of the last", "shared amount"),
    *("unspelt twin", "twin field", "one of several unnamed", "stretched word", "passed over"),
    *("many ties", "trivial figure"),
}
_MERITS = {
    "likelihood",
    "log likelihood",
    "behind the best",
    "weakest choice",
    "log held",
    "least held",
    "walk's score",
}


def shares(heats: Sequence[Heat]) -> list[float]:
    sizes = Counter(each.source for each in heats)
    total = sum(WEIGHTS.get(source, OTHERS) for source in sizes)
    return [WEIGHTS.get(each.source, OTHERS) / sizes[each.source] / total for each in heats]


def calibrate(heats: Sequence[Heat]) -> JudgeWeights:
    torch.manual_seed(0)
    names = sorted({name for heat in heats for each in heat.evidence for name in each})
    rows = [torch.tensor([[float(each.get(name, 0)) for name in names] for each in heat.evidence]) for heat in heats]
    evidence = nn.utils.rnn.pad_sequence(rows, batch_first=True)
    # The first option is that no reading is right.
    right = nn.utils.rnn.pad_sequence([torch.tensor([not any(each.right), *each.right]) for each in heats], True)
    absent, weights = NEVER * (evidence[..., names.index("always")] == 0), torch.tensor(shares(heats))
    first = torch.zeros(len(names)), 0.1 * torch.randn(_UNITS, len(names)), 0.1 * torch.rand(_UNITS)
    linear, hidden, output = map(nn.Parameter, first)
    signs = torch.tensor([(name in _MERITS) - (name in _FAULTS) for name in names])
    optimiser = torch.optim.Adam([linear, hidden, output], _RATE)
    for step in range(_STEPS):
        optimiser.param_groups[0]["lr"] = _RATE * min(2 * (1 - step / _STEPS), 1)
        logits = nn.functional.pad(evidence @ linear + (evidence @ hidden.T).tanh() @ output + absent, (1, 0))
        losses = logits.logsumexp(-1) - logits.masked_fill(~right, NEVER).logsumexp(-1)
        decay = _LINEAR_DECAY * linear.square().sum() + _HIDDEN_DECAY * (hidden.square().sum() + output.square().sum())
        optimiser.zero_grad()
        torch.autograd.backward(losses @ weights + decay)
        optimiser.step()
        with torch.no_grad():
            output.clamp_(min=0)
            for each in (linear, hidden):
                each.masked_fill_(each * signs < 0, 0)
    by_name, units, outputs = (each.detach().double().round(decimals=4).tolist() for each in (linear, hidden, output))
    return JudgeWeights(
        linear=dict(zip(names, by_name, strict=True)),
        hidden=[dict(zip(names, unit, strict=True)) for unit in units],
        output=outputs,
    )
