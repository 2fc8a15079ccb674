"""The reader's network: a pretrained encoder that is told how its units are related, and a pointer decoder."""

import json
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from explorer_service.reading.grammar.choosing import KEYWORDS, SLOTS
from explorer_service.reading.model.derivation import SIGNS
from explorer_service.reading.model.inputs import ITEM_POSITION, MOST_POSITIONS, SOURCES, TRAITS, Pair
from explorer_service.reading.model.labels import CLASSES, OPERATIONS

NEVER = -1e4
_GLANCES, _DROPOUT = 4, 0.1
# These weights start near zero and must grow to whole logits, at a rate that suits the pretrained ones.
FAST = 10.0
# At first an item's pieces attend to each other, as one phrase, and little to other items'.
_FIRST_BIAS = {Pair.SAME: 1.0, Pair.ITEMS: -3.0, Pair.SIBLINGS: -2.0, Pair.TO_ATTRIBUTE: -1.0, Pair.TO_ITEM: -1.5}


class Shape(NamedTuple):
    width: int
    layers: int
    heads: int
    inner: int
    decoder: int = 256

    @classmethod
    def of(cls, folder: Path) -> "Shape":
        config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        names = ("hidden_size", "num_hidden_layers", "num_attention_heads", "intermediate_size")
        width, layers, heads, inner = (config[name] for name in names)
        return cls(width, layers, heads, inner, min(width, cls._field_defaults["decoder"]))


class Encoded(NamedTuple):
    """`labels` and `operations` are logits for each unit. The rest is all that every choice would work out alike."""

    labels: Tensor
    operations: Tensor
    memory: Tensor
    first_keys: Tensor
    first_values: Tensor
    last_keys: Tensor
    last_values: Tensor
    hidden: Tensor
    options: Tensor
    says: Tensor
    labelled: Tensor
    word_keys: Tensor
    of_words: Tensor


def _rows(table: Tensor, places: Tensor) -> Tensor:
    """By batch, the table's rows at those places."""
    # An exported network has one question, and then this is one operation and not ten.
    if len(table) == 1:
        return functional.embedding(places, table.squeeze(0))
    batch = torch.arange(table.shape[0], device=table.device).reshape(-1, *[1] * (places.dim() - 1))
    return table[batch, places]


def _heads(vectors: Tensor, count: int, size: int) -> Tensor:
    """Sizes are given, since an exported network would otherwise work them out at each call."""
    return vectors.reshape(len(vectors), -1, count, size).transpose(1, 2)


def _joined(heads: Tensor, width: int) -> Tensor:
    return heads.transpose(1, 2).reshape(len(heads), -1, width)


def _two_layers(inputs: int, inner: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, inner), nn.GELU(), nn.Linear(inner, outputs))


class _Layer(nn.Module):
    """BERT's, with a bias of attention for each Pair."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.width, self.heads = shape.width, shape.heads
        self.attend, self.mix = nn.Linear(shape.width, 3 * shape.width), nn.Linear(shape.width, shape.width)
        self.widen, self.narrow = nn.Linear(shape.width, shape.inner), nn.Linear(shape.inner, shape.width)
        self.first_norm, self.last_norm = (nn.LayerNorm(shape.width, eps=1e-12) for _ in range(2))
        first = torch.tensor([_FIRST_BIAS.get(pair, 0.0) for pair in range(Pair.PADDING)])  # type: ignore[call-overload]
        self.pair_bias = nn.Parameter(first.repeat(shape.heads, 1) / FAST)

    def forward(self, states: Tensor, pairs: Tensor) -> Tensor:
        """`pairs` is one-hot, since a product is quicker than a look-up."""
        size = self.width // self.heads
        query, key, value = torch.split(_heads(self.attend(states), 3 * self.heads, size), [self.heads] * 3, 1)
        bias = functional.pad(FAST * self.pair_bias, (0, 1), value=NEVER) @ pairs
        scores = query @ key.transpose(-1, -2) * size**-0.5
        attended = (scores + bias.reshape_as(scores)).softmax(-1) @ value
        states = self.first_norm(states + self.mix(_joined(attended, self.width)))
        return self.last_norm(states + self.narrow(functional.gelu(self.widen(states))))  # type: ignore[no-any-return]


class Encoder(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        width, own = shape.width, shape.decoder
        self.own = own
        self.positions = nn.Embedding(MOST_POSITIONS, width)
        self.norm = nn.LayerNorm(width, eps=1e-12)
        self.layers = nn.ModuleList(_Layer(shape) for _ in range(shape.layers))
        self.traits, self.holder = nn.Linear(len(TRAITS), width, bias=False), nn.Linear(width, width, bias=False)
        nn.init.zeros_(self.traits.weight)
        nn.init.zeros_(self.holder.weight)
        self.units = nn.Sequential(nn.Linear(width + len(TRAITS), own), nn.LayerNorm(own), nn.Dropout(_DROPOUT))
        self.keywords = nn.Parameter(torch.randn(len(KEYWORDS), own))
        self.compose, self.option_norm = _two_layers(SOURCES * own + len(TRAITS), 2 * own, own), nn.LayerNorm(own)
        self.classes = _two_layers(own, own, CLASSES + len(OPERATIONS))
        self.sought, self.offered = nn.Linear(own, own), nn.Linear(own, own)
        self.pair_label = nn.Parameter(torch.zeros(Pair.PADDING + 1))
        self.keys, self.values, self.start = nn.Linear(own, 2 * own), nn.Linear(own, 2 * own), nn.Linear(own, 2 * own)

    def load_pretrained(self, folder: Path) -> None:
        stored = {name.removeprefix("bert."): each for name, each in load_file(folder / "model.safetensors").items()}
        segments = stored["embeddings.token_type_embeddings.weight"][
            (torch.arange(MOST_POSITIONS) >= ITEM_POSITION).long()
        ]
        own = {"positions.weight": stored["embeddings.position_embeddings.weight"][:MOST_POSITIONS] + segments}
        parts = {"mix": "attention.output.dense", "widen": "intermediate.dense", "narrow": "output.dense"}
        parts |= {"first_norm": "attention.output.LayerNorm", "last_norm": "output.LayerNorm"}
        for kind in ("weight", "bias"):
            own[f"norm.{kind}"] = stored[f"embeddings.LayerNorm.{kind}"]
            for number in range(len(self.layers)):
                theirs, ours = f"encoder.layer.{number}", f"layers.{number}"
                own |= {f"{ours}.{part}.{kind}": stored[f"{theirs}.{name}.{kind}"] for part, name in parts.items()}
                three = [stored[f"{theirs}.attention.self.{name}.{kind}"] for name in ("query", "key", "value")]
                own[f"{ours}.attend.{kind}"] = torch.cat(three)
        self.load_state_dict(own, strict=False)

    @torch.no_grad()
    def embed(self, vectors: Tensor) -> Tensor:
        """Texts of one length, as the pretrained encoder would embed them."""
        batch, length, _ = vectors.shape
        states = self.norm(vectors + self.positions.weight[:length])
        pairs = functional.one_hot(torch.tensor(Pair.WORDS), Pair.PADDING + 1).float()[:, None]
        for layer in self.layers:
            states = layer(states, pairs.expand(batch, -1, length * length))
        return states.mean(dim=1)  # type: ignore[no-any-return]

    def forward(
        self,
        vectors: Tensor,
        positions: Tensor,
        owners: Tensor,
        pool: Tensor,
        traits: Tensor,
        holders: Tensor,
        pairs: Tensor,
        sources: Tensor,
        option_traits: Tensor,
        cover: Tensor,
    ) -> Encoded:
        added = self.traits(traits) + self.holder(_rows(pool @ vectors, holders)) * (holders > 0)[..., None]
        states = self.norm(vectors + self.positions(positions) + _rows(added, owners))
        between = _rows(_rows(pairs, owners).transpose(1, 2), owners).transpose(1, 2).flatten(1)
        kinds = torch.arange(Pair.PADDING + 1, device=pairs.device)[:, None]
        between = (between[:, None] == kinds).to(added.dtype)
        for layer in self.layers:
            states = layer(states, between)
        units = self.units(torch.cat([pool @ states, traits], -1))
        is_word, is_padding = traits[..., TRAITS.index("word")] > 0, pairs[:, 0] == Pair.PADDING
        labels, operations = self._label(units, pairs, is_word | is_padding)
        made_of = _rows(units, sources) * (sources > 0)[..., None]
        composed = (
            self.compose(torch.cat([made_of.flatten(2), option_traits], -1)) + made_of[:, :, 0] + made_of[:, :, 3]
        )
        options = self.option_norm(torch.cat([self.keywords.expand(len(units), -1, -1), composed], 1))
        pointed = _rows(labels.softmax(-1)[..., CLASSES:].transpose(1, 2), sources[..., 0] + sources[..., 3])
        says = functional.pad(torch.cat([cover, pointed.transpose(1, 2)], 1), (len(KEYWORDS), 0))
        start = torch.tanh(self.start(units[:, 0]))
        hidden, of_words = NEVER * is_padding.float()[:, None, None], NEVER * (~is_word).float()[:, None]
        labelled = (says.chunk(2, 1)[1] + of_words.transpose(1, 2)).amax(1, keepdim=True)
        keys, size = self.keys(units), self.own // _GLANCES
        first_keys, last_keys = (_heads(keys, 2 * _GLANCES, size).transpose(2, 3) * size**-0.5).split([_GLANCES] * 2, 1)
        first_values, last_values = torch.split(_heads(self.values(units), 2 * _GLANCES, size), [_GLANCES] * 2, 1)
        word_keys = keys[..., : self.own].transpose(1, 2) * self.own**-0.5
        looks = first_keys, first_values, last_keys, last_values
        return Encoded(labels, operations, start, *looks, hidden, options, says, labelled, word_keys, of_words)

    def _label(self, units: Tensor, pairs: Tensor, is_no_part: Tensor) -> tuple[Tensor, Tensor]:
        classes = self.classes(units).float()
        pointers = self.sought(units) @ self.offered(units).transpose(1, 2) * self.own**-0.5
        is_first = torch.arange(units.shape[1], device=units.device) == 0
        pointers = pointers + FAST * self.pair_label[pairs] + NEVER * (is_no_part | is_first)[:, None].float()
        return torch.cat([classes[..., :CLASSES], pointers], -1), classes[..., CLASSES:]


class Chooser(nn.Module):
    """Two recurrent layers, each followed by a look at the units."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        own = self.own = shape.decoder
        self.context, self.slots = nn.Linear(3 * own, own), nn.Embedding(len(SLOTS), own)
        self.lower, self.upper = nn.GRU(own, own, batch_first=True), nn.GRU(2 * own, own, batch_first=True)
        self.looks = nn.ModuleList(nn.Linear(2 * own, own) for _ in range(2))
        self.state = nn.Sequential(nn.Dropout(_DROPOUT), _two_layers(4 * own, 2 * own, own), nn.LayerNorm(own))
        self.point, self.focus, self.weigh = nn.Linear(own, own), nn.Linear(own, own), nn.Linear(own, SIGNS + 3)

    def _look(self, layer: int, asking: list[Tensor], keys: Tensor, values: Tensor, hidden: Tensor) -> Tensor:
        query = _heads(self.looks[layer](torch.cat(asking, -1)), _GLANCES, self.own // _GLANCES)
        return _joined((query @ keys + hidden).softmax(-1) @ values, self.own)

    def forward(
        self, encoded: Encoded, context: Tensor, slots: Tensor, signs: Tensor, memory: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The options' scores, the new memory, the state, and the attention to each word.

        The second axis is the choices of one form, or with `memory`, one choice of each of several forms.
        """
        own, hidden = self.own, encoded.hidden
        given = self.context(_rows(encoded.options, context).reshape(len(context), -1, 3 * own)) + self.slots(slots)
        before = torch.split(encoded.memory[:, None] if memory is None else memory, [own, own], -1)
        lower = _recur(self.lower, given, before[0], memory is None)
        first_look = self._look(0, [lower, given], encoded.first_keys, encoded.first_values, hidden)
        upper = _recur(self.upper, torch.cat([given + lower, first_look], -1), before[1], memory is None)
        last_look = self._look(1, [upper, given], encoded.last_keys, encoded.last_values, hidden)
        state = self.state(torch.cat([upper, given, first_look, last_look], -1))
        of_spelling, of_labels, of_any_word, of_signs = self.weigh(state).split([1, 1, 1, SIGNS], -1)
        attention = (self.focus(state) @ encoded.word_keys + encoded.of_words).softmax(-1)
        said = torch.cat([attention * of_spelling, attention * of_labels], -1) @ encoded.says
        pointed = self.point(state) @ encoded.options.transpose(1, 2) * own**-0.5
        signed = (signs @ of_signs[..., None]).squeeze(-1)
        scores = pointed + signed + 4 * said + of_any_word * encoded.labelled
        return scores, torch.cat([lower, upper], -1), state, attention


def _recur(layer: nn.GRU, inputs: Tensor, before: Tensor, in_sequence: bool) -> Tensor:
    if in_sequence:
        return layer(inputs, before.transpose(0, 1).contiguous())[0]  # type: ignore[no-any-return]
    weights, own = dict(layer.named_parameters()), layer.hidden_size
    new = torch.split(functional.linear(inputs, weights["weight_ih_l0"], weights["bias_ih_l0"]), [2 * own, own], -1)
    old = torch.split(functional.linear(before, weights["weight_hh_l0"], weights["bias_hh_l0"]), [2 * own, own], -1)
    reset, kept = torch.split(torch.sigmoid(new[0] + old[0]), [own, own], -1)
    fresh = torch.tanh(new[1] + reset * old[1])
    return fresh + kept * (before - fresh)


class Network(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.encoder, self.chooser = Encoder(shape), Chooser(shape)
