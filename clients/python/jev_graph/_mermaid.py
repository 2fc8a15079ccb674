"""Text inside a Mermaid diagram."""


def mermaid_text(text: str) -> str:
    """A quoted label that Mermaid shows as it is. Anything but letters, digits and spaces becomes an entity."""
    return '"' + ("".join(c if c.isalnum() or c == " " else f"#{ord(c)};" for c in text).strip() or "#32;") + '"'
