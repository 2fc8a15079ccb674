"""Trains the network. Workers share one set of weights and never wait for each other."""

import gc
import random
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import multiprocessing

from explorer_service.reading.linking.vocabulary import Vocabulary
from training.data.lessons import Course, Lesson, is_held_back
from training.learning.batches import Batch, batches
from training.learning.loss import loss_of
from training.learning.network import Network, Shape
from training.learning.varying import Showing, showings
from training.stages.stored import restore

CHECKPOINT = "network.pt"
# How often each source's lessons are shown in an epoch.
SHOWN = {
    "database worlds": 1.8,
    "graph worlds": 0.8,
    "Chinese database worlds": 1.6,
    "Chinese graph worlds": 1.0,
    "Chinese triples": 1.6,
    "CHASE": 0.4,
    "Spider": 1.4,
    "SParC": 0.8,
    "CoSQL": 0.8,
    "nvBench": 0.5,
    "BIRD": 0.5,
    "gretel": 0.7,
    "text2cypher": 0.7,
    "MetaQA": 2.0,
    "domains": 0.4,
    "bare domains": 0.45,
}
_PER_SCHEMA = 6
# The rate rises over the first steps and the first share of the run, and falls over the last share.
_FIRST_STEPS, _WARM_UP, _COOL_DOWN, _LAST_RATE = 30, 0.02, 0.8, 0.02
# The share of lessons that are shown with all the schema that the explorer would show, at the very end.
_WHOLE_AT_LAST = 0.6
_SECONDS_BETWEEN_SAVES, _STEPS_BETWEEN_COLLECTIONS, _MOST_SCORED = 300, 20, 100


@dataclass(frozen=True)
class Regime:
    """Training ends after `epochs` or `minutes`, and its rate falls towards whichever comes first.

    A batch has about `pieces` word pieces. `worlds` keeps only that share of the written worlds.
    """

    epochs: float = 10
    minutes: float | None = None
    pieces: int = 2_400
    encoder_rate: float = 2e-4
    decoder_rate: float = 1e-3
    # Each layer of the encoder learns at this share of the rate of the one above.
    layer_decay: float = 0.9
    weight_decay: float = 0.05
    worlds: float = 1.0
    workers: int = 2
    # One lesson in twenty has a comparison that can be reworded, and is shown so many more times.
    rewordings: int = 2

    def continuing(self, share: float) -> "Regime":
        """For weights that have been trained already, which the full rates would only set back."""
        return replace(self, encoder_rate=share * self.encoder_rate, decoder_rate=share * self.decoder_rate)


Chunk = tuple[Course, list[Lesson]]


def _chunks(courses: Sequence[Course], regime: Regime) -> list[Chunk]:
    """A few lessons of one course at a time, so that they share a renaming of its schema."""
    chance, found = random.Random(0), list[Chunk]()
    kept = [
        each for each in courses if "worlds" not in each.source or random.Random(each.graph).random() < regime.worlds
    ]
    for epoch in range(-int(-regime.epochs // 1)):
        own: list[Chunk] = []
        for course in (each for each in kept if not is_held_back(each.graph)):
            shown = SHOWN[course.source] * min(regime.epochs - epoch, 1)
            lessons = [each for each in course.lessons for _ in range(int(shown + chance.random()))]
            chance.shuffle(lessons)
            own += ((course, lessons[first : first + _PER_SCHEMA]) for first in range(0, len(lessons), _PER_SCHEMA))
        chance.shuffle(own)
        found += own
    return found


def _optimiser(network: Network, regime: Regime) -> torch.optim.Optimizer:
    groups: defaultdict[tuple[float, float], list[torch.Tensor]] = defaultdict(list)
    layers = len(network.encoder.layers)
    for name, weights in network.named_parameters():
        _, part, *rest = name.split(".")
        depths = {"positions": layers, "norm": layers, "holder": layers, "traits": 0}
        depth = layers - 1 - int(rest[0]) if part == "layers" else depths.get(part)
        if depth is None or "pair_bias" in name:
            rate = regime.decoder_rate
        else:
            rate = regime.encoder_rate * regime.layer_decay**depth
        groups[rate, regime.weight_decay * (weights.dim() > 1 and "pair_" not in name)].append(weights)
    settings = [
        {"params": own, "lr": rate, "peak": rate, "weight_decay": decay} for (rate, decay), own in groups.items()
    ]
    return torch.optim.AdamW(settings, betas=(0.9, 0.98), fused=True)


def _device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def _loss(network: Network, batch: Batch) -> tuple[torch.Tensor, Counter[str]]:
    device = _device()
    is_quick = device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
    with torch.autocast(device.type, torch.bfloat16, enabled=is_quick):
        return loss_of(network, {name: each.to(device) for name, each in batch.items()})


def _save(path: Path, state: object) -> None:
    torch.save(state, draft := path.with_suffix(".draft"))
    draft.replace(path)


def _work(network: Network, chunks: Sequence[Chunk], regime: Regime, folder: Path, worker: int) -> None:
    torch.set_num_threads(1)
    optimiser, own_file = _optimiser(network, regime), folder / f"worker-{worker}.pt"
    vocabulary, done, seconds, examples = Vocabulary(folder / "weights"), 0, 0.0, 0
    if own_file.exists():
        state, done, seconds, examples = torch.load(own_file)
        optimiser.load_state_dict(state)
    chance, began = random.Random(f"{worker} {done}"), time.monotonic() - seconds
    torch.manual_seed(chance.getrandbits(32))

    def progress() -> float:
        return max(done / len(chunks), (time.monotonic() - began) / 60 / regime.minutes if regime.minutes else 0)

    def shown() -> Iterator[Showing]:
        nonlocal done
        while progress() < 1:
            yield from showings(*chunks[done], vocabulary, chance, _WHOLE_AT_LAST * progress() ** 3, regime.rewordings)
            done += 1

    def save() -> None:
        _save(own_file, (optimiser.state_dict(), done, time.monotonic() - began, examples))

    saved, counts = time.monotonic(), Counter[str]()
    for step, batch in enumerate(batches(shown(), regime.pieces, chance)):
        rate = min((step + 1) / _FIRST_STEPS, progress() / _WARM_UP, max((1 - progress()) / _COOL_DOWN, _LAST_RATE), 1)
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * rate
        loss, own = _loss(network, batch)
        torch.autograd.backward(loss / regime.pieces * 100)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimiser.step()
        optimiser.zero_grad()
        if not step % _STEPS_BETWEEN_COLLECTIONS:
            gc.collect()
        counts.update(own)
        examples += own["examples"]
        if time.monotonic() - saved > _SECONDS_BETWEEN_SAVES:
            if not worker:
                _save(folder / CHECKPOINT, network.state_dict())
            save()
            print(f"worker {worker}: {progress():.1%}, {examples} examples: {_figures(counts)}", flush=True)
            saved, counts = time.monotonic(), Counter()
    save()


def _figures(counts: Counter[str]) -> dict[str, float]:
    forms, lacking = max(counts["forms"], 1), max(counts["examples"] - counts["forms"], 1)
    figures = {"whole form right": counts["right"] / forms, "loss of choices": counts["choices"] / forms}
    figures |= {"declined": counts["declined"] / lacking, "wrongly declined": counts["wrongly_declined"] / forms}
    return {name: round(value, 3) for name, value in figures.items()}


def load(base: Path, folder: Path, start: Path | None = None) -> Network:
    """From the checkpoint, or else from the weights in `start`, or else from the pretrained encoder."""
    network = Network(Shape.of(base))
    if (folder / CHECKPOINT).exists():
        network.load_state_dict(torch.load(folder / CHECKPOINT, "cpu"))
    elif start:
        restore(network, start)
    else:
        network.encoder.load_pretrained(base)
    return network


def train(courses: Sequence[Course], base: Path, folder: Path, regime: Regime, start: Path | None) -> int:
    """Gives the number of examples that were shown."""
    torch.manual_seed(0)
    torch.set_num_threads(1)
    network, chunks = load(base, folder, start).to(_device()).share_memory(), _chunks(courses, regime)
    # Beside so many lasting objects, garbage in cycles would be left until it filled the memory.
    gc.freeze()
    count = 1 if _device().type == "cuda" else regime.workers
    others = [
        multiprocessing.get_context("fork").Process(
            target=_work, args=(network, chunks[n::count], regime, folder, n), daemon=True
        )
        for n in range(1, count)
    ]
    for process in others:
        process.start()
    _work(network, chunks[::count], regime, folder, 0)
    for process in others:
        process.join()
        if process.exitcode:
            raise RuntimeError("a worker failed")
    _save(folder / CHECKPOINT, network.state_dict())
    return sum(torch.load(file)[-1] for file in folder.glob("worker-*.pt"))


@torch.no_grad()
def held_back_figures(
    courses: Sequence[Course], network: Network, vocabulary: Vocabulary
) -> dict[str, dict[str, float]]:
    """For each source, how the network does on the graphs that it never saw, varied as in training."""
    network.to(_device()).eval()
    figures = {}
    for source in sorted({course.source for course in courses if is_held_back(course.graph)}):
        chance, counts = random.Random(0), Counter[str]()
        own = [course for course in courses if course.source == source and is_held_back(course.graph)]
        share = min(
            _MOST_SCORED * (1 + 2 * (source == "database worlds")) / max(sum(len(each.lessons) for each in own), 1), 1
        )
        shown = (
            s
            for c in own
            for s in showings(c, [each for each in c.lessons if chance.random() < share], vocabulary, chance)
        )
        for batch in batches(shown, Regime.pieces, chance):
            counts.update(_loss(network, batch)[1])
        figures[source] = _figures(counts)
    return figures
