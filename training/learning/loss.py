"""What the network is trained to lower."""

from collections import Counter

import torch
from torch import Tensor
from torch.nn import functional

from explorer_service.reading.model.labels import FILLER, NOT_HELD
from training.learning.batches import Batch
from training.learning.network import NEVER, Network

ENCODER_INPUTS = (
    "vectors",
    "positions",
    "owners",
    "pool",
    "traits",
    "holders",
    "pairs",
    "sources",
    "option_traits",
    "cover",
)
# What each part weighs beside the choices.
_LABELS, _FILLER, _OPERATIONS = 0.5, 0.1, 0.3
_SMOOTHING = 0.005


def loss_of(network: Network, batch: Batch) -> tuple[Tensor, Counter[str]]:
    """Summed over the batch, with counts of how it did."""
    encoded = network.encoder(*(batch[name] for name in ENCODER_INPUTS))
    encoded = type(encoded)(*(each.float() for each in encoded))
    with torch.autocast(encoded.labels.device.type, enabled=False):
        scores = network.chooser(encoded, batch["context"], batch["slots"], batch["signs"])[0]
    offered, is_step = batch["offered"], batch["offered"].any(-1)
    chances = scores.masked_fill(~offered, NEVER).log_softmax(-1)
    taken = chances.gather(-1, batch["taken"][..., None])[..., 0]
    spread = (chances * offered).sum(-1) / offered.sum(-1).clamp(min=1)
    choices = -(((1 - _SMOOTHING) * taken + _SMOOTHING * spread) * is_step).sum()

    labels, is_word = encoded.labels.log_softmax(-1), batch["allowed"].any(-1)
    fitting = -(labels.masked_fill(~batch["allowed"], NEVER).logsumexp(-1) * is_word).sum()
    filler = -(labels[..., FILLER] * batch["likely_filler"]).sum()
    # Where the words that are not held are not known, at least one is.
    lacking = labels[..., NOT_HELD].masked_fill(~is_word, NEVER).amax(-1)
    fitting = fitting - (lacking * batch["is_unplaced"]).sum()

    asked = encoded.operations.masked_fill(~is_word[..., None], NEVER).amax(1)
    operations = functional.binary_cross_entropy_with_logits(asked, batch["operations"], reduction="none").sum(-1)

    has_form = batch["has_form"]
    is_right = ((chances.argmax(-1) == batch["taken"]) | ~is_step).all(-1)
    counts = Counter(examples=len(has_form), forms=int(has_form.sum()), right=int((is_right & has_form).sum()))
    counts.update(choices=choices.item(), labels=fitting.item(), declined=int(((lacking > -0.7) & ~has_form).sum()))
    counts.update(wrongly_declined=int(((lacking > -0.7) & has_form).sum()))
    return choices + _LABELS * fitting + _FILLER * filler + _OPERATIONS * (operations * has_form).sum(), counts
