import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.support.graphs import DEMO_QUESTION
from tests.support.processes import ROOT

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True, capture_output=True)
    (built,) = folder.glob("*.whl")
    return built


def contents(wheel):
    with ZipFile(wheel) as archive:
        return sorted(archive.namelist())


def test_a_plain_install_outside_the_checkout_answers_the_demo_question(tmp_path, wheel):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    scripts = Path(tmp_path, "venv", "bin")
    install = [sys.executable, "-m", "uv", "pip", "install", "-q", "--python", scripts / "python", wheel]
    subprocess.run(install, check=True, cwd=tmp_path)
    command = [scripts / "jev-graph", "explore", DEMO_QUESTION, "--graph", "sample:makers"]
    output = subprocess.check_output(command, text=True, cwd=tmp_path)
    assert "1. Aldmoor Polytechnic" in output
    assert "degraded" not in output


def test_an_install_from_git_gets_the_same_files(tmp_path, wheel):
    command = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", f"git+{ROOT.as_uri()}"]
    subprocess.run(command, check=True, cwd=tmp_path)
    assert contents(tmp_path / wheel.name) == contents(wheel)
