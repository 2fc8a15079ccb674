import re
import subprocess

import pytest

from tests.support.namesakes import QUESTION, SALARIES, write_namesakes
from tests.support.processes import COMMAND


@pytest.mark.slow
def test_the_repl_follows_on_from_its_last_answer():
    typed = "Who founded Boreal Instruments?\nWhere did she study?\n"
    command = [*COMMAND, "repl", "--graph", "sample:makers", "--min-confidence", "0", "--quiet", "--no-jev-log"]
    done = subprocess.run(command, input=typed, capture_output=True, text=True, timeout=120)
    assert re.findall(r"^  (\d)\. (.*) \(", done.stdout, re.M) == [("1", "Ada Lindqvist"), ("1", "Aldmoor Polytechnic")]


@pytest.mark.slow
def test_a_number_picks_an_option(tmp_path):
    command = [*COMMAND, "repl", "--graph", write_namesakes(tmp_path), "--quiet", "--no-jev-log"]
    done = subprocess.run(command, input=f"{QUESTION}\n1\n", capture_output=True, text=True, timeout=120)
    doubt, answer = done.stdout.split("Type a number to pick one")
    first = next(line for line in doubt.splitlines() if line.startswith("  1. Kim Berg"))
    assert [str(salary) in answer for salary in SALARIES.values()] == [city[:4] in first for city in SALARIES]
