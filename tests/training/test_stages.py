"""The documented command, on a tiny encoder and two worlds."""

import json
import sys
from subprocess import run

import pytest

from explorer_service.reading.model.weights import SHIPPED, Manifest
from jev_graph_app import explore
from tests.support.processes import ROOT

pytestmark = pytest.mark.slow

WIDTH = 32
# Of these two, the first is held back for the judge.
WORLDS = "world-animal_shelter_intakes,world-bank_statement"


@pytest.fixture
def encoder(tmp_path):
    """Only the word pieces have to be there: the layers of so small a network may start anywhere."""
    torch = pytest.importorskip("torch")
    from safetensors.torch import save_file

    folder = tmp_path / "encoder"
    folder.mkdir()
    (folder / "tokenizer.json").write_bytes((SHIPPED / "tokenizer.json").read_bytes())
    sizes = {"hidden_size": WIDTH, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": WIDTH}
    (folder / "config.json").write_text(json.dumps(sizes))
    torch.manual_seed(0)
    rows = {"word": len(json.loads((folder / "tokenizer.json").read_bytes())["model"]["vocab"]), "position": 128}
    stored = {f"embeddings.{name}_embeddings.weight": torch.randn(n, WIDTH) for name, n in rows.items()}
    stored["embeddings.token_type_embeddings.weight"] = torch.randn(2, WIDTH)
    linear = [f"attention.self.{name}" for name in ("query", "key", "value")]
    for name in (*linear, "attention.output.dense", "intermediate.dense", "output.dense"):
        stored[f"encoder.layer.0.{name}.weight"] = torch.randn(WIDTH, WIDTH) / WIDTH
        stored[f"encoder.layer.0.{name}.bias"] = torch.zeros(WIDTH)
    for name in ("embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"):
        stored |= {f"{name}.LayerNorm.weight": torch.ones(WIDTH), f"{name}.LayerNorm.bias": torch.zeros(WIDTH)}
    save_file(stored, folder / "model.safetensors")
    return folder


def test_a_tiny_model_goes_through_every_stage_and_resumes(tmp_path, encoder):
    shipped, work = Manifest.read(SHIPPED), tmp_path / "work"
    options = ["--encoder", encoder, "--no-chinese", "--only", WORLDS, "--epochs", "1", "--examined", "10"]

    def train():
        command = [sys.executable, "-m", "training", tmp_path, work, *options, "--workers", "1"]
        done = run(command, cwd=ROOT, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        return done.stdout, Manifest.read(work / "weights")

    said, manifest = train()
    assert said.count("prepared") == 2
    assert manifest.settings["examples"] > 50 and manifest.data["database worlds"]["lessons"] > 100
    assert manifest.judge.hidden and manifest.scores["sources"]["database worlds"]["questions"] > 5
    config = {"reader": {"weights": str(work / "weights")}}
    # So small a network may finish no form. Either way, the explorer must have run it.
    result = explore("How many customers are there?", graph="sample:shop", config=config, min_confidence=0)
    assert result.reading or "no reading of the question fits this graph" in result.warnings

    said, again = train()
    assert ("prepared" in said, again.network, again.settings) == (False, manifest.network, manifest.settings)
    assert Manifest.read(SHIPPED) == shipped

    from training.stages.train import load

    trained, restored = load(encoder, work).state_dict(), load(encoder, tmp_path, work / "weights").state_dict()
    assert all((restored[name] - each).abs().max() <= each.abs().max() / 100 for name, each in trained.items())
