"""Lays features out as the network's inputs."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import numpy.typing as npt

from explorer_service.reading.features import LITERAL_TRAITS, PAIR_TRAITS, TRAITS, Features
from service_runtime.encoder import Vector


def inputs_of(
    batch: Sequence[Features],
    vocabulary: Mapping[str, int],
    of_word: Callable[[str], Vector],
    of_name: Callable[[str], Vector],
) -> dict[str, npt.NDArray[np.generic]]:
    """Shorter ones are filled out with zeros."""
    places, literals = max(len(each.traits) for each in batch), max(1, *(len(each.spans) for each in batch))

    def zeros(*shape: int) -> Vector:
        return np.zeros((len(batch), *shape), np.float32)

    size = batch[0].in_context.shape[1]
    words = np.zeros((len(batch), places), np.int64)
    alone, in_context, traits = zeros(places, size), zeros(places, size), zeros(places, TRAITS)
    pairs, pools, literal_traits = (
        zeros(places, places, PAIR_TRAITS),
        zeros(literals, places),
        zeros(literals, LITERAL_TRAITS),
    )
    for row, each in enumerate(batch):
        said, end = len(each.words), len(each.traits)
        words[row, :said] = [vocabulary.get(word, 0) for word in each.words]
        alone[row, :end] = [*map(of_word, each.words), *map(of_name, each.names)]
        in_context[row, :said], in_context[row, said:end] = each.in_context, [*map(of_name, each.descriptions)]
        traits[row, :end], literal_traits[row, : len(each.spans)] = each.traits, each.literal_traits
        each.write_pairs(pairs[row], alone[row, :end])
        each.write_pools(pools[row])
    names = ("words", "alone", "in_context", "traits", "pairs", "pools", "literal_traits")
    return dict(zip(names, (words, alone, in_context, traits, pairs, pools, literal_traits), strict=True))
