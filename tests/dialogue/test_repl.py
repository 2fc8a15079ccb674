import subprocess

import pytest

from tests.support.processes import COMMAND


@pytest.mark.slow
def test_the_repl_follows_on_from_its_last_answer():
    typed = "Who founded Boreal Instruments?\nWhere did she study?\n"
    command = [*COMMAND, "repl", "--graph", "sample:makers", "--quiet", "--no-jev-log"]
    done = subprocess.run(command, input=typed, capture_output=True, text=True, timeout=120)
    assert 'each university that the person "Ada Lindqvist" studied at' in done.stdout
