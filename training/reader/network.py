"""The reader's network: a relation-aware transformer over words and items, and a recurrent pointer over options."""

import threading
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from explorer_service.reading.derivation import OFFERED, UNSAID, Hint
from explorer_service.reading.features import LITERAL_TRAITS, PAIR_TRAITS, TRAITS
from explorer_service.reading.grammar import KEYWORDS, SLOTS

WIDTH, _HEADS, _LAYERS, _LOOKS = 160, 4, 4, 2
_MEMORY, _HINT_WIDTH = 256, 16
_HEAD = WIDTH // _HEADS
# An option is a keyword, a place or a literal, and its hints mean other things for a hop.
_SORTS = 4
_HOP_TRAIT = 21
_NEVER = -1e4
_INPUT_DROPOUT, _DROPOUT = 0.2, 0.08

_thread = threading.local()


class Encoded(NamedTuple):
    """Options are the keywords, the places and the literals. `alignment` is by place and option."""

    options: Tensor
    keys: Tensor
    sorts: Tensor
    looked_at: Tensor
    alignment: Tensor
    word_bias: Tensor
    place_bias: Tensor
    lack: Tensor


def _feed_forward() -> nn.Module:
    return nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, WIDTH))


def seed_dropout(seed: int) -> None:
    """For this thread alone, so that the order in which threads run changes nothing."""
    _thread.generator = torch.Generator().manual_seed(seed)


def _dropped(values: Tensor, share: float, training: bool) -> Tensor:
    """Drops the same features at every place of a question, which takes far fewer random numbers."""
    if not training:
        return values
    return values * (torch.rand(values[:, :1].shape, generator=_thread.generator) >= share).div(1 - share)


class _Layer(nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.project = nn.Linear(WIDTH, 3 * WIDTH)
        self.pair_query = nn.Linear(WIDTH, _HEADS * PAIR_TRAITS)
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.pair_merge = nn.Linear(_HEADS * PAIR_TRAITS, WIDTH, bias=False)
        self.feed_forward = _feed_forward()

    def forward(self, places: Tensor, pairs: Tensor, bias: Tensor) -> Tensor:
        normed = self.norm(places)
        query, key, value = self.project(normed).unflatten(-1, (3, _HEADS, _HEAD)).permute(2, 0, 3, 1, 4)
        by_pair = 2 * self.pair_query(normed).unflatten(-1, (_HEADS, PAIR_TRAITS)) @ pairs.transpose(-1, -2)
        scores = (query * _HEAD**-0.5) @ key.transpose(-1, -2) + by_pair.transpose(1, 2)
        attention = (scores + bias[:, None, None]).softmax(-1)
        found = self.merge((attention @ value).transpose(1, 2).flatten(2))
        found = found + self.pair_merge((attention.transpose(1, 2) @ pairs).flatten(2))
        places = places + _dropped(found, _DROPOUT, self.training)
        return places + _dropped(self.feed_forward(places), _DROPOUT, self.training)


class Encoder(nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self, vocabulary: int, size: int) -> None:
        super().__init__()
        self.words = nn.Embedding(vocabulary + 1, WIDTH, padding_idx=0)
        self.keywords = nn.Parameter(torch.randn(len(KEYWORDS), WIDTH))
        self.alone, self.in_context = nn.Linear(size, WIDTH), nn.Linear(size, WIDTH, bias=False)
        self.traits = nn.Linear(TRAITS, WIDTH)
        self.literal_traits = nn.Linear(LITERAL_TRAITS, WIDTH)
        self.layers = nn.ModuleList(_Layer() for _ in range(_LAYERS))
        self.norm = nn.LayerNorm(WIDTH)
        self.keys = nn.Linear(WIDTH, WIDTH)
        self.looked_at = nn.Linear(WIDTH, 2 * _LOOKS * WIDTH)
        self.alignment = nn.Linear(PAIR_TRAITS, 1, bias=False)
        self.lack = nn.Linear(WIDTH, 1)
        nn.init.normal_(self.words.weight, std=0.1)
        nn.init.normal_(self.traits.weight, std=0.2)
        self._scale = size**0.5

    def forward(
        self,
        words: Tensor,
        alone: Tensor,
        in_context: Tensor,
        traits: Tensor,
        pairs: Tensor,
        pools: Tensor,
        literal_traits: Tensor,
    ) -> Encoded:
        """For an item, `in_context` is its description's vector."""
        meanings = self.alone(_dropped(alone, _INPUT_DROPOUT, self.training) * self._scale)
        meanings = meanings + self.in_context(_dropped(in_context, _INPUT_DROPOUT, self.training) * self._scale)
        places = 0.7 * meanings + self.words(words) + self.traits(traits)
        word_bias, place_bias = _NEVER * (1 - traits[..., 0]), _NEVER * (traits.abs().sum(-1) == 0).float()
        for layer in self.layers:
            places = layer(places, pairs, place_bias)
        places = self.norm(places)
        keywords = self.keywords.expand(places.shape[0], -1, -1)
        options = torch.cat([keywords, places, pools @ places + self.literal_traits(literal_traits)], 1)
        sorts = torch.cat([keywords[..., 0] * 0, 1 + traits[..., _HOP_TRAIT], 3 + 0 * pools[..., 0]], 1).long()
        to_keywords = 0 * places[..., :1].expand(-1, -1, len(KEYWORDS))
        alignment = torch.cat([to_keywords, 4 * self.alignment(pairs)[..., 0], (pools > 0).float().transpose(1, 2)], 2)
        looked_at = self.looked_at(places).unflatten(-1, (2 * _LOOKS, _HEADS, _HEAD)).permute(2, 0, 3, 1, 4)
        lack = self.lack(places)[..., 0] + word_bias
        return Encoded(options, self.keys(options), sorts, looked_at, alignment, word_bias, place_bias, lack)


class _Look(nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self) -> None:
        super().__init__()
        self.query = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH))
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.feed_forward = _feed_forward()

    def forward(self, state: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        query = self.query(state).unflatten(-1, (_HEADS, _HEAD)).transpose(1, 2) * _HEAD**-0.5
        attention = (query @ keys.transpose(-1, -2) + bias[:, None, None]).softmax(-1)
        state = state + _dropped(self.merge((attention @ values).transpose(1, 2).flatten(2)), _DROPOUT, self.training)
        return state + _dropped(self.feed_forward(state), _DROPOUT, self.training), attention


class Decoder(nn.Module):  # type: ignore[misc, unused-ignore]
    """In training, the second axis is a form's choices. In use, it is the forms of a beam."""

    def __init__(self) -> None:
        super().__init__()
        self.slots = nn.Embedding(len(SLOTS), WIDTH)
        self.given = nn.Linear(4 * WIDTH + _HINT_WIDTH, WIDTH)
        self.recur = nn.GRU(WIDTH, _MEMORY, batch_first=True)
        self.recalled = nn.Linear(_MEMORY, WIDTH)
        self.looks = nn.ModuleList(_Look() for _ in range(_LOOKS))
        self.norm = nn.LayerNorm(WIDTH)
        self.query = nn.Linear(WIDTH, WIDTH)
        self.hint_query = nn.Linear(WIDTH, _HINT_WIDTH)
        self.gates = nn.Linear(WIDTH, _HEADS)
        self.hints = nn.Sequential(nn.Linear(_SORTS * len(Hint), 64), nn.ReLU(), nn.Linear(64, _HINT_WIDTH))
        numbers = torch.arange(_SORTS << len(Hint))
        bits = (numbers[:, None] >> torch.arange(len(Hint))) & 1
        by_sort = functional.one_hot(numbers >> len(Hint))[:, :, None] * bits[:, None]
        self.hint_bits: Tensor
        self.register_buffer("hint_bits", 2.0 * by_sort.flatten(1), persistent=False)

    def prepare(self, encoded: Encoded, steps: Tensor, hints: Tensor) -> tuple[Tensor, Tensor]:
        """What each choice is given, and its options' hints as vectors."""
        hinted = functional.embedding(hints + encoded.sorts[:, None] * (1 << len(Hint)), self.hints(self.hint_bits))
        chosen = steps[..., :3].flatten(1)[..., None].expand(-1, -1, WIDTH)
        known = encoded.options.gather(1, chosen).unflatten(1, (-1, 3)).flatten(2)
        unsaid = (hints // UNSAID % 2 * (encoded.sorts[:, None] > 0)).float()
        left = unsaid @ encoded.options / (1 + unsaid.sum(-1, keepdim=True))
        return self.given(torch.cat([known, left, hinted[:, :, 0]], -1)) + self.slots(steps[..., 3]), hinted

    def point(
        self, encoded: Encoded, given: Tensor, recalled: Tensor, hints: Tensor, hinted: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Each option's score, the state that gave it, and how much that looked at each word."""
        state = given + _dropped(self.recalled(recalled), _DROPOUT, self.training)
        for number, look in enumerate(self.looks):
            bias = encoded.word_bias if number == _LOOKS - 1 else encoded.place_bias
            state, attention = look(state, encoded.looked_at[2 * number], encoded.looked_at[2 * number + 1], bias)
        state = self.norm(state)
        gated = (attention * self.gates(state).transpose(1, 2)[..., None]).sum(1)
        scores = self.query(state) @ encoded.keys.transpose(1, 2) * WIDTH**-0.5 + gated @ encoded.alignment
        scores = scores + (hinted * self.hint_query(state)[:, :, None]).sum(-1)
        return scores + _NEVER * (1 - hints % (2 * OFFERED)), state, attention.mean(1)

    def forward(self, encoded: Encoded, steps: Tensor, hints: Tensor) -> Tensor:
        given, hinted = self.prepare(encoded, steps, hints)
        return self.point(encoded, given, self.recur(given)[0], hints, hinted)[0]


class OneChoice(nn.Module):  # type: ignore[misc, unused-ignore]
    """The decoder, a choice at a time."""

    MEMORY = _MEMORY

    def __init__(self, decoder: Decoder) -> None:
        super().__init__()
        self.decoder = decoder

    def forward(self, steps: Tensor, hints: Tensor, memory: Tensor, *parts: Tensor) -> tuple[Tensor, ...]:
        encoded, decoder = Encoded(*parts, torch.zeros(0)), self.decoder  # type: ignore[call-arg]
        given, hinted = decoder.prepare(encoded, steps[None], hints[None])
        gru = decoder.recur
        reset, update, new = functional.linear(given[0], gru.weight_ih_l0, gru.bias_ih_l0).chunk(3, -1)
        old_reset, old_update, old = functional.linear(memory, gru.weight_hh_l0, gru.bias_hh_l0).chunk(3, -1)
        kept = torch.sigmoid(update + old_update)
        memory = (1 - kept) * torch.tanh(new + torch.sigmoid(reset + old_reset) * old) + kept * memory
        scores, state, attention = decoder.point(encoded, given, memory[None], hints[None], hinted)
        return scores[0], memory, state[0], attention[0]
