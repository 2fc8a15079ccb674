"""Learns the ranking: which of a question's readings is right, if any."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import nn

from explorer_service.reading.weights import Ranking
from training.reader.heats import Heat

_UNITS, _STEPS, _RATE = 16, 400, 0.03
_LINEAR_DECAY, _HIDDEN_DECAY = 2e-4, 1.5e-3
# People wrote these questions, so each counts for more than an invented one.
_WEIGHTS = {"spider": 2.0, "metaqa": 2.0}
_NEVER = -1e4
# More of any of these can only lower a reading's score, however the examples happen to fall.
_FAULTS = {
    *("lack", "surely lacks", "least explained", "unexplained", "most passed over", "passed over", "named and unused"),
    *("unnamed column", "unnamed test", "unnamed hop", "unnamed hops", "most shared", "shared", "words left over"),
    *("hop with no word", "hops with no word", "unused name", "unused value", "unused number", "unused stranger"),
    *("unused quotation", "part of a name", "better match", "used twice", "weakest match", "walk's rival"),
    *("negation lost", "negation added", "comparison lost", "number asked"),
}


def learn_ranking(heats: Sequence[Heat]) -> Ranking:
    torch.manual_seed(0)
    evidence = nn.utils.rnn.pad_sequence([torch.from_numpy(each.evidence) for each in heats], batch_first=True)
    # The first option is that no reading is right.
    right = nn.utils.rnn.pad_sequence([torch.tensor([not any(each.right), *each.right]) for each in heats], True)
    absent = _NEVER * (evidence[..., 0] == 0)
    weights = torch.tensor([_WEIGHTS.get(each.source, 1.0) for each in heats])
    size = evidence.shape[-1]
    linear, hidden, output = (
        nn.Parameter(each) for each in (torch.zeros(size), 0.1 * torch.randn(_UNITS, size), 0.1 * torch.rand(_UNITS))
    )
    faults = torch.tensor([name in _FAULTS for name in heats[0].names])
    optimiser = torch.optim.Adam([linear, hidden, output], _RATE)
    for step in range(_STEPS):
        optimiser.param_groups[0]["lr"] = _RATE * min(2 * (1 - step / _STEPS), 1)
        logits = nn.functional.pad(evidence @ linear + (evidence @ hidden.T).tanh() @ output + absent, (1, 0))
        losses = logits.logsumexp(-1) - logits.masked_fill(~right, _NEVER).logsumexp(-1)
        decay = _LINEAR_DECAY * linear.square().sum() + _HIDDEN_DECAY * (hidden.square().sum() + output.square().sum())
        optimiser.zero_grad()
        (losses @ weights / weights.sum() + decay).backward()
        optimiser.step()
        with torch.no_grad():
            output.clamp_(min=0)
            for each in (linear, hidden):
                each[..., faults] = each[..., faults].clamp(max=0)
    rounded = [each.detach().double().round(decimals=4).tolist() for each in (linear, hidden, output)]
    return Ranking(linear=rounded[0], hidden=rounded[1], output=rounded[2])


def verdict(ranking: Ranking, heat: Heat) -> tuple[float, bool]:
    """The confidence in the best reading, and whether it is right."""
    logits = ranking.logits(heat.evidence)
    scores = np.exp(logits - np.logaddexp.reduce([0, *logits]))
    confidences = np.bincount(heat.tables, scores)[heat.tables]
    best = int(np.lexsort((scores, confidences))[-1])
    return float(confidences[best]), heat.right[best]


def summary(ranking: Ranking, heats: Sequence[Heat]) -> Iterator[str]:
    by_source = defaultdict(list)
    for heat in (heat for heat in heats if heat.last):
        by_source[heat.source].append((*verdict(ranking, heat), any(heat.right)))
    for source, rows in sorted(by_source.items()):
        confidence, right, possible = np.mean(rows, axis=0)
        shares = f"{possible:.3f} with a right reading, {right:.3f} right, confidence {confidence:.3f}"
        yield f"{source}: {len(rows)} questions, {shares}"
