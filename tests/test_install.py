import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.graphs import DEMO_QUESTION
from tests.support.processes import ROOT

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_plain_install_outside_the_checkout_answers_the_demo_question(tmp_path, source):
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, ROOT], check=True, capture_output=True)
        (requirement,) = tmp_path.glob("*.whl")
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    scripts = Path(tmp_path, "venv", "bin")
    subprocess.run([scripts / "pip", "install", "-q", "--no-compile", requirement], check=True, cwd=tmp_path)
    command = [scripts / "jev-graph", "explore", DEMO_QUESTION, "--graph", "sample:makers"]
    output = subprocess.check_output(command, text=True, cwd=tmp_path)
    assert "1. Aldmoor Polytechnic" in output
    assert "degraded" not in output
