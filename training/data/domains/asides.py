"""What people type that no query answers, though it names something in the graph."""

import random
import re

from training.data.domains.filling import Spans
from training.data.domains.values import invented_word

_ABOUT = """Thanks, {} sounds great; I really like {}; hello {}; Write a poem about {}; Tell me a joke about {}
What do you think of {}?; Is {} any good?; Should I trust {}?; What will happen to {} next year?; Why {}?
Translate {} into French; Delete {}; Rename {} please; Send a message to {}; How do I get better at {}?
What does {} feel like?; What would {} say?; Why is {} so popular?; How did {} come about?; Explain why {} failed
What is {} afraid of?; What is the weather like at {}?; ok forget {}; Good morning from {}; What is the meaning of {}?
What caused {}?; How can {} be improved?; Predict the future of {}; What is {}'s favourite food?; I hate {}
Is it true what they say about {}?; Book me a table with {}; What does {} smell of?; Why does {} matter?"""
_CHAT = [each.strip() for each in re.split("[;\n]", _ABOUT)]
_REASONS = ("Why", "Why", "Why", "For what reason", "Why on earth", "With what motive")
_INVERTED = re.compile(r"\b(?:does|do|did|is|are|was|were|has|have) ", re.IGNORECASE)


def aside(question: str, spans: Spans, yes_no: bool, chance: random.Random) -> str:
    """The question's reason, chat about one of its names, or the question in an invented language."""
    start, end = chance.choice(list(spans.values()))
    verb = _INVERTED.search(question, 0, start)
    if verb and (yes_no or chance.random() < 0.4):
        return f"{chance.choice(_REASONS)} {verb[0].lower()}{question[verb.end() :]}"
    if chance.random() < 0.75:
        return chance.choice(_CHAT).format(question[start:end])
    before, after = (
        re.sub(r"\w+", lambda _: invented_word(chance).lower(), each) for each in (question[:start], question[end:])
    )
    return before.capitalize() + question[start:end] + after
