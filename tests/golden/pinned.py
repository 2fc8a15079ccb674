"""Makes the files in this folder's subfolders. To renew them: .venv/bin/python -m tests.golden.pinned"""

import json
import re
from pathlib import Path

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message

from jev_graph import Result
from jev_graph._exports import SUFFIXES
from jev_graph_app import explore

FOLDER = Path(__file__).parent
QUESTIONS = {
    "makers": "Who founded the company that makes the Kestrel Drone?",
    "social": "沈若溪的朋友参加了什么活动？",
}


def _steady(message):
    """Without what differs between two runs, or in its last digits between two machines."""
    for field, value in message.ListFields():
        if field.name in ("run_id", "revision", "elapsed_ms", "latency_ms"):
            message.ClearField(field.name)
        elif field.name.endswith("score"):
            setattr(message, field.name, round(value, 4))
        elif field.message_type and not field.message_type.GetOptions().map_entry:
            for each in [value] if isinstance(value, Message) else value:
                _steady(each)
    return message


def files(sample):
    # A narrow, short walk keeps the files small, and prunes.
    config = {"rules": {"beam": 2}}
    found = explore(
        QUESTIONS[sample], graph=f"sample:{sample}", decider="rules", config=config, max_depth=2, max_nodes=5
    )
    result = Result.from_events(map(_steady, found.events))
    events = (MessageToDict(event, preserving_proto_field_name=True) for event in result.events)
    made = {f"result{suffix}": result.export(format) for format, suffix in SUFFIXES.items()}
    # Of a page, only the data that it is drawn from.
    for page, pinned in (("result.html", "page.json"), ("result.rounds.html", "rounds.json")):
        (data,) = re.findall(r'<script type="application/json" id="run">(.*?)</script>', made.pop(page), re.S)
        made[pinned] = data + "\n"
    lines = "".join(json.dumps(event, ensure_ascii=False, sort_keys=True) + "\n" for event in events)
    return {**made, "events.jsonl": lines}


if __name__ == "__main__":
    for sample in QUESTIONS:
        (FOLDER / sample).mkdir(exist_ok=True)
        for name, content in files(sample).items():
            (FOLDER / sample / name).write_bytes(content.encode())
