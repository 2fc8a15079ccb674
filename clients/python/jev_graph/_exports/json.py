"""`Result.to_dict` as JSON."""

import json

from jev_graph._console import escaped
from jev_graph._result import Result


def render(result: Result) -> str:
    lines = json.dumps(result.to_dict(), ensure_ascii=False, indent=2).split("\n")
    return "".join(f"{escaped(line)}\n" for line in lines)
