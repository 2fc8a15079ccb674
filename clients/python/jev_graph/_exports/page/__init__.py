"""Puts the page together from the files beside this one. Its scripts are joined, and so share one scope."""

import json
from base64 import b64encode
from collections.abc import Iterable, Sequence
from hashlib import sha256
from importlib.resources import files
from string import Template

from google.protobuf.json_format import MessageToDict

from jev_graph._shared.terminal import escaped
from jev_graph.v1.event_pb2 import Event

_FORMAT_VERSION = 1
_STYLES = ("page.css", "answer.css", "drawing/drawing.css")
_SCRIPTS = (
    "dom.js",
    "run.js",
    "drawing/viewport.js",
    "drawing/layout.js",
    "drawing/wires.js",
    "drawing/rows.js",
    "drawing/drawing.js",
    "table.js",
    "chart.js",
    "question.js",
    "answers.js",
    "rounds.js",
    "details.js",
    "page.js",
)
_LIVE_SCRIPTS = (
    "live/tokens.js",
    "live/stream.js",
    "live/asked.js",
    "live/problems.js",
    "live/welcome.js",
    "live/relations.js",
    "live/meanings.js",
    "live/steering.js",
    "live/teaching.js",
    "live/saving.js",
    "live/live.js",
)


def event_json(event: Event) -> str:
    """Protobuf's JSON on one line, with the default values that it would leave out. It keeps 64-bit integers exact."""
    fields = MessageToDict(event, preserving_proto_field_name=True, always_print_fields_with_no_presence=True)
    return escaped(json.dumps(fields, ensure_ascii=False, sort_keys=True, separators=(",", ":")))


def _read(*names: str) -> str:
    return "\n".join(files(__name__).joinpath(name).read_text(encoding="utf-8") for name in names)


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def _page(scripts: Sequence[str], connects_to: str, form: str = "", data: str = "") -> str:
    style, script = _read(*_STYLES), _read(*_SCRIPTS, *scripts)
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; connect-src {connects_to}; "
        "img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    return Template(_read("page.html")).substitute(policy=policy, style=style, script=script, form=form, data=data)


def saved_page(events: Iterable[Event]) -> str:
    # With no "<" in it, no text can end the element or open a comment.
    listed = ",\n".join(map(event_json, events)).replace("<", "\\u003c")
    run = f'{{"version":{_FORMAT_VERSION},"events":[\n{listed}\n]}}'
    return _page(["saved.js"], "'none'", data=f'<script type="application/json" id="run">{run}</script>')


def live_page() -> str:
    return _page(_LIVE_SCRIPTS, "'self'", form=_read("live/form.html"))
