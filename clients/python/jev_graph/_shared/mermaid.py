"""Text inside a Mermaid diagram."""

import re

from jev_graph._shared.terminal import escaped

# All but letters, digits and spaces, except for _ and - inside a word, where Markdown gives them no meaning.
_MEANINGFUL = re.compile(r"[^\w -]|(?<![^\W_])[_-]|[_-](?![^\W_])")


def mermaid_text(text: str) -> str:
    """A quoted label that Mermaid shows as it is, on one line."""
    label = _MEANINGFUL.sub(lambda match: f"#{ord(match[0])};", escaped(text)).strip() or "#32;"
    # Mermaid takes any line that holds "direction LR" for that statement, even inside quotes.
    return '"' + label.replace("direction ", "direction#32;") + '"'
