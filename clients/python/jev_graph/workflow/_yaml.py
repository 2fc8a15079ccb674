"""YAML as people and other programs write workflows in it."""

import re
from typing import Any

import yaml

_TAG = "tag:yaml.org,2002:"
_MOST_EXPANDED = 4 << 20


class _Loader(yaml.SafeLoader):
    """Keys are text, and so are yes, no, dates and times, which YAML 1.1 would read as something else."""

    def construct_document(self, node: yaml.Node) -> Any:
        room, waiting = _MOST_EXPANDED, [node]
        while waiting:
            each = waiting.pop()
            room -= 8 + len(each.value)
            if room < 0:
                raise yaml.MarkedYAMLError(problem="its aliases expand to too much", problem_mark=node.start_mark)
            if isinstance(each, yaml.MappingNode):
                _check_keys(each)
                waiting += (part for pair in each.value for part in pair)
            elif isinstance(each, yaml.SequenceNode):
                waiting += each.value
        return super().construct_document(node)


def _check_keys(mapping: yaml.MappingNode) -> None:
    seen = set()
    for key, _ in mapping.value:
        if isinstance(key, yaml.ScalarNode) and key.tag != _TAG + "merge":
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"the key {key.value!r} is repeated", problem_mark=key.start_mark)
            seen.add(key.value)
            key.tag = _TAG + "str"


_Loader.yaml_implicit_resolvers = {}
for _name, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(?:0|[1-9][0-9]*)",
    "float": r"-?[0-9]+\.[0-9]+(?:[eE][-+][0-9]+)?",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(_TAG + _name, re.compile(rf"(?:{_pattern})\Z"), None)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    # Only double quotes keep YAML's other line breaks as they are.
    style = '"' if re.search("[\x85\u2028\u2029]", text) else "|" if "\n" in text else None
    return dumper.represent_scalar(_TAG + "str", text, style)


_Dumper.add_representer(str, _represent_text)


def parse(content: bytes) -> Any:
    """Raises ValueError, which gives the line."""
    try:
        return yaml.load(content, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise ValueError(f"{line}{error.problem}") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(f"not YAML in UTF-8 ({type(error).__name__})") from None


def render(values: Any) -> str:
    return yaml.dump(values, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)
