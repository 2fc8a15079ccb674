"""Which properties give a node's name, aliases and searchable text."""

from collections.abc import Iterator

from graph_service.stores.rdf_terms import local_name
from jev_graph import Node, Value
from service_runtime.language.text import name_key, search_terms, unqualified, words
from service_runtime.settings import Settings

IRI_STARTS = ("http://", "https://", "urn:", "file:")
_MOST_NAME_CHARACTERS = 1_000
_MOST_ALIASES = 100
_MOST_TEXT_CHARACTERS = 10_000
_QUOTED_CHARACTERS = 24
_SENTENCE_TERMS = 5


def _strings(value: Value) -> Iterator[str]:
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, str) and item.strip():
            yield item


def _name_of_id(node_id: str) -> str:
    return local_name(node_id).replace("_", " ") if node_id.startswith(IRI_STARTS) else node_id


def name_keys(node: Node) -> list[str]:
    """The keys under which a named node is found."""
    return [name_key(form) for name in (node.name, *node.aliases) for form in (name, unqualified(name)) if form]


def _spellings(keys: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(spelling for key in keys.split() for spelling in (key, key[0].upper() + key[1:])))


class Naming(Settings):
    """The first of `name_properties` that a node has is its name, and the others are aliases.

    Unless `text_properties` is set, every property that holds text is searchable.
    """

    name_properties: tuple[str, ...] = _spellings(
        "display name prefLabel label title displayName display_name fullName full_name code 名称 姓名"
    )
    alias_properties: tuple[str, ...] = _spellings(
        "aliases alias altLabel alternateName synonyms nickname abbreviation acronym 别名 简称"
    )
    text_properties: tuple[str, ...] | None = None

    def apply(self, node: Node) -> Node:
        """Fills in the name and aliases of `node`, keeping those that it has."""
        if not (node.properties or node.aliases):
            node.name = (node.name or _name_of_id(node.id))[:_MOST_NAME_CHARACTERS]
            return node
        names = [*_strings(node.name), *self._values(node, self.name_properties)] or [_name_of_id(node.id)]
        names += [*node.aliases, *self._values(node, self.alias_properties)]
        node.name, *aliases = dict.fromkeys(name[:_MOST_NAME_CHARACTERS] for name in names)
        node.aliases = tuple(aliases[:_MOST_ALIASES])
        return node

    def texts(self, node: Node) -> list[str]:
        """The searchable text of a named node, apart from its names."""
        keys = tuple(sorted(node.properties)) if self.text_properties is None else self.text_properties
        texts, room = [], _MOST_TEXT_CHARACTERS
        for text in dict.fromkeys(self._values(node, keys)):
            if room > 0 and text != node.name and text not in node.aliases and not text.startswith(("http:", "https:")):
                texts.append(text[:room])
                room -= len(text)
        return texts

    def passage(self, node: Node) -> str:
        """The prose that a named node's name only quotes, as a note's or a message's does, or "" if there is none."""
        for key, text in node.properties.items():
            if (
                isinstance(text, str)
                and node.name.startswith(text[:_QUOTED_CHARACTERS])
                and key not in self.name_properties
                and (self.text_properties is None or key in self.text_properties)
                and (text.endswith(tuple(".!?。！？")) or len(search_terms(words(text[:200]))) >= _SENTENCE_TERMS)
            ):
                return text[:_MOST_TEXT_CHARACTERS]
        return ""

    @staticmethod
    def _values(node: Node, keys: tuple[str, ...]) -> list[str]:
        return [text for key in keys if key in node.properties for text in _strings(node.properties[key])]
