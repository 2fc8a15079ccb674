"""Fetches the pretrained encoder, and gives it one vocabulary for English and Chinese."""

import json
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from safetensors.numpy import save_file
from torch.nn import functional

from explorer_service.reading.linking.vocabulary import PIECES, TOKENIZER
from service_runtime.encoder import Vector, read_tokenizer
from service_runtime.language.text import is_unspaced
from training.learning.network import Encoder, Shape

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# Its vocabulary is a list of English words.
_ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
_LARGEST_BYTE = 127
# A Chinese word is a blend of so many English ones, by a softmax of this temperature.
_TRANSLATIONS, _TEMPERATURE, _NEIGHBOURS = 6, 0.13, 10
_OF_PIECES, _BATCH = 2.0, 512

Json = dict[str, Any]


def fetch(model: str) -> Path:
    """`model` is a name on the hub, or a folder."""
    if Path(model).is_dir():
        return Path(model)
    paths = [Path(hf_hub_download(model, name)) for name in ("config.json", TOKENIZER, "model.safetensors")]
    return paths[0].parent


def write_vocabulary(base: Path, folder: Path, chinese: bool = True) -> None:
    tokenizer, table = _tokenizer(base), _table(base)
    centre, rows = table.mean(axis=0), list(range(len(table)))
    if tokenizer["model"]["type"] == "Unigram":
        table = table[_cut(tokenizer, base)]
        rows = rows[: len(table)]
    elif chinese:
        table = _graft_chinese(tokenizer, table, rows)
    scales = np.abs(table).max(axis=1) / _LARGEST_BYTE
    folder.mkdir(parents=True, exist_ok=True)
    (folder / TOKENIZER).write_text(json.dumps(tokenizer, ensure_ascii=False, separators=(",", ":")), encoding="utf-8")
    rounded = np.round(table / scales[:, None]).astype(np.int8)
    save_file({"table": rounded, "scales": scales, "centre": centre, "rows": np.array(rows, np.int32)}, folder / PIECES)


def _tokenizer(base: Path) -> Json:
    return dict(json.loads((base / TOKENIZER).read_text(encoding="utf-8")))


def _table(base: Path) -> Vector:
    with safe_open(base / "model.safetensors", "np") as stored:
        names = stored.keys()
        return np.asarray(stored.get_tensor(next(name for name in names if "word_embeddings" in name)), np.float32)


def _is_simplified(text: str) -> bool:
    return all(map(is_unspaced, text)) and len(text.encode("gb2312", "ignore")) == 2 * len(text) > 0


def _cut(tokenizer: Json, base: Path) -> list[int]:
    """The pieces of a multilingual vocabulary that stay. Words reach it in lower case, so "France" is "france"."""
    english = {word for word in _tokenizer(fetch(_ENGLISH))["model"]["vocab"] if word.isascii() and word.isalnum()}
    whole, model = read_tokenizer(str(base / TOKENIZER)), tokenizer["model"]
    kept, spelt = {piece for word in english for piece in whole.encode(word).ids}, {each for each, _ in model["vocab"]}
    for number, entry in enumerate(model["vocab"]):
        text = entry[0].removeprefix("▁")
        if text.istitle() and text.lower() in english and entry[0] != text and entry[0].lower() not in spelt:
            entry[0] = entry[0].lower()
            kept.add(number)
        elif number <= model["unk_id"] or _is_simplified(text) or (len(text) <= 2 and text == text.lower() < "\u0100"):
            kept.add(number)
    numbers = sorted(kept)
    model["vocab"] = [model["vocab"][number] for number in numbers]
    tokenizer["added_tokens"] = [token for token in tokenizer["added_tokens"] if token["id"] <= model["unk_id"]]
    return numbers


def _graft_chinese(tokenizer: Json, table: Vector, rows: list[int]) -> Vector:
    """Adds Chinese words to an English vocabulary, each with the vector of its translations.

    This is the method of Minixhofer et al., "WECHSEL", NAACL 2022, with a multilingual encoder to translate.
    """
    teacher, vocabulary = fetch(MULTILINGUAL), tokenizer["model"]["vocab"]
    chinese = sorted({piece for piece, _ in _tokenizer(teacher)["model"]["vocab"] if _is_simplified(piece)})
    english = [word for word in vocabulary if word.isascii() and (word.isalpha() or (word.isdigit() and not word[2:]))]
    likeness = _embed(teacher, tuple(chinese)) @ _embed(teacher, tuple(english)).T
    # Some words are near everything, and would translate everything.
    likeness -= likeness.topk(_NEIGHBOURS, dim=0).values.mean(dim=0) / 2
    scores, nearest = likeness.topk(_TRANSLATIONS)
    own = torch.from_numpy(table[[vocabulary[word] for word in english]])
    blends = ((scores / _TEMPERATURE).softmax(-1)[..., None] * own[nearest]).sum(1)
    for number, word in enumerate(chinese):
        for piece in (word, f"##{word}"):
            rows += [0] * (vocabulary.setdefault(piece, len(rows)) == len(rows))
            rows[vocabulary[piece]] = len(table) + number
    tokenizer["normalizer"]["handle_chinese_chars"] = False
    return np.vstack([table, (functional.normalize(blends) * own.norm(dim=1).median()).numpy()])


@cache
def _embed(base: Path, words: Sequence[str]) -> torch.Tensor:
    encoder, table, tokenizer = Encoder(Shape.of(base)), _table(base), read_tokenizer(str(base / TOKENIZER))
    encoder.load_pretrained(base)
    # It knows "France" better than "france".
    pieces = [min((tokenizer.encode(each).ids for each in (word, word.title())), key=len) for word in words]
    vectors = torch.zeros(len(words), table.shape[1])
    for _, group in groupby(sorted(range(len(words)), key=lambda n: len(pieces[n])), lambda n: len(pieces[n])):
        for batch in torch.split(torch.tensor(list(group)), _BATCH):
            vectors[batch] = encoder.embed(torch.from_numpy(table[np.array([pieces[n] for n in batch.tolist()])]))
    # The encoder makes little of a very common word alone, and the vectors of its pieces make up for that.
    space = tokenizer.token_to_id("▁")
    alone = torch.from_numpy(
        np.array([table[[each for each in ids[1:-1] if each != space]].mean(axis=0) for ids in pieces])
    )
    return torch.cat([_centred(vectors), _OF_PIECES * _centred(alone)], dim=1)


def _centred(vectors: torch.Tensor) -> torch.Tensor:
    return functional.normalize(vectors - vectors.mean(dim=0))
