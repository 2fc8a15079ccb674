import pytest

from tests.golden.pinned import FOLDER, QUESTIONS, files


@pytest.mark.parametrize("sample", QUESTIONS)
def test_the_events_and_the_exports_are_as_pinned(sample):
    made = files(sample)
    assert sorted(made) == sorted(path.name for path in (FOLDER / sample).iterdir())
    for name, content in made.items():
        pinned = (FOLDER / sample / name).read_text(encoding="utf-8")
        assert content == pinned, f"{name} changed; if that is meant, run .venv/bin/python -m tests.golden.pinned"
