"""Questions of the type `choice`, each with "none of these", since a choice always picks something."""

from collections.abc import Iterable, Mapping
from typing import Any

from explorer_service.deciders.jev import wording
from explorer_service.deciders.jev.splitting import Question

# Ollama takes 26, and one is for none.
_MOST_OPTIONS = 25


def choices(instructions: str, texts: Iterable[str]) -> list[Question]:
    """One choice among the texts, or several if they are too many."""
    options = list(dict.fromkeys(texts))
    parts = (options[start : start + _MOST_OPTIONS] for start in range(0, len(options), _MOST_OPTIONS))
    return [
        {
            "type": "choice",
            "instructions": instructions,
            "criteria": {**{str(number): text for number, text in enumerate(part, 1)}, "none": wording.NONE},
        }
        for part in parts
    ]


def picked(question: Question, answer: Mapping[str, Any]) -> dict[str, float]:
    """The likeliest option's text, with its chance against none of them. Empty if none is likelier.

    Options that mean nearly the same share their probability, so its own would say too little.
    """
    chances = answer["probabilities"]
    best = max(question["criteria"], key=lambda key: (chances.get(key, 0), key == "none"))
    if best == "none":
        return {}
    return {question["criteria"][best]: chances[best] / (chances[best] + chances.get("none", 0))}
