"""`Result.to_dict` as JSON."""

import json

from jev_graph._findings import Findings
from jev_graph._shared.terminal import escaped


def render(result: Findings) -> str:
    lines = json.dumps(result.to_dict(), ensure_ascii=False, indent=2).split("\n")
    return "".join(f"{escaped(line)}\n" for line in lines)
