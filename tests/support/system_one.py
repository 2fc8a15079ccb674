"""A System One server on loopback, with TypeSafe's or Ollama's limits and error bodies, and scripted faults."""

import json
import re
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-test-5e3c7a11"
MODELS = {"jev-latest": "jev-1.14.0", "jev-1.14.0": "jev-1.14.0", "nimble": "nimble", "tev1": "tev1"}
OLLAMA_TOKENS = {"nimble": 8_194, "tev1": 2_050}


@dataclass
class Fault:
    """A reply in place of the real one. `edit` changes the real one instead, and status 0 drops the connection."""

    status: int = 200
    body: object = ""
    headers: dict = field(default_factory=dict)
    delay: float = 0
    edit: object = None


def count_tokens(value):
    """Words and marks, which is not how the client estimates."""
    return len(re.findall(r"[A-Za-z]{1,8}|\d{1,3}|\S", json.dumps(value, ensure_ascii=False)))


class SystemOne:
    """`judge(state, question)` answers each question. Like a model, it never sees the question's id.

    For a choice it gives each option's probability. If it gives a number instead, each option is put to it as a noul.
    """

    def __init__(self, judge=lambda state, question: 0.9, flavour="typesafe", latency=0):
        self.judge, self.flavour, self.latency = judge, flavour, latency
        self.faults = deque()
        self.always = None
        self.requests, self.statuses, self.times, self.headers = [], [], [], []
        self.open_calls = self.most_open_calls = 0
        self._lock = threading.Lock()
        self._closing = threading.Event()

    def config(self, **settings):
        key = {"api_key": KEY} if self.flavour == "typesafe" else {"model": "nimble"}
        return {"jev": {"base_url": self.url, "backoff_seconds": 0.001, **key, **settings}}

    def __enter__(self):
        outer = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_POST(self):
                with suppress(ConnectionError):
                    outer._serve(self)

            def log_message(self, *_):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 512

            def handle_error(self, request, client_address):
                pass

        self._server = Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def _serve(self, handler):
        content = handler.rfile.read(int(handler.headers["content-length"]))
        with self._lock:
            fault = self.faults.popleft() if self.faults else self.always
            self.requests.append(json.loads(content))
            self.headers.append(handler.headers)
            self.times.append(time.monotonic())
            self.open_calls += 1
            self.most_open_calls = max(self.most_open_calls, self.open_calls)
        self._closing.wait(fault.delay if fault else self.latency)
        status, body = self._answer(handler, content, replaced=bool(fault and not fault.edit))
        if fault and fault.edit:
            fault.edit(body)
        elif fault and not (fault.delay and fault.status == 200):
            status, body = fault.status, fault.body
        with self._lock:
            self.statuses.append(status)
            self.open_calls -= 1
        if not status:
            handler.close_connection = True
            return
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        handler.send_response(status)
        headers = {"content-type": "application/json", "content-length": len(data)}
        headers |= {"x-typesafe-request-id": "req_1"} if self.flavour == "typesafe" else {}
        for name, value in {**headers, **(fault.headers if fault else {})}.items():
            handler.send_header(name, value)
        handler.end_headers()
        handler.wfile.write(data)

    def _error(self, status, text):
        return status, {"detail" if self.flavour == "typesafe" else "error": text}

    def _answer(self, handler, content, replaced=False):
        typesafe = self.flavour == "typesafe"
        if not handler.path.endswith("/v1/systemone"):
            return self._error(404, "not found")
        if typesafe and handler.headers.get("authorization") != f"Bearer {KEY}":
            return self._error(401 if "authorization" in handler.headers else 403, "invalid API key")
        if len(content) > (32 << 20 if typesafe else 64 << 10):
            return self._error(413, "request body too large")
        request = json.loads(content)
        if set(request) != {"model", "state", "questions"} or not request["state"]:
            return self._error(422, [{"loc": ["body"], "msg": "unexpected or missing field"}])
        if request["model"] not in MODELS:
            return self._error(404, f"model {request['model']} not found")
        state, questions = request["state"], request["questions"]
        if not questions or (not typesafe and len(questions) > 64):
            return self._error(400, "questions must contain 1–64 fields")
        if not all(map(self._is_valid, questions.values())):
            return self._error(422, [{"loc": ["body", "questions"], "msg": "invalid question"}])
        sizes = [count_tokens(question) for question in questions.values()]
        tokens = count_tokens(state) + sum(sizes)
        if typesafe and (tokens > 64_000 or count_tokens(state) + max(sizes) > 32_000):
            return 400, {"detail": {"error_type": "max_tokens_exceeded"}}
        if not typesafe and tokens > (most := OLLAMA_TOKENS[request["model"]]):
            return self._error(400, f"prompt 0 has {tokens} tokens; expected 1–{most} (input is never truncated)")
        answers = {name: self._judged(state, question) for name, question in questions.items()}
        billed = tokens if typesafe else tokens + (len(questions) - 1) * count_tokens(state)
        usage = {"input_tokens": billed, "output_tokens": len(answers)}
        return 200, {"model": MODELS[request["model"]], "answers": answers, "usage": usage}

    def _is_valid(self, question):
        criteria = question.get("criteria", {})
        if (
            not question["instructions"].strip()
            or criteria is None
            or not all(isinstance(c, str) for c in criteria.values())
        ):
            return False
        least, most = (1, 255) if self.flavour == "typesafe" else (2, 26)
        return question["type"] == "noul" or (question["type"] == "choice" and least <= len(criteria) <= most)

    def _by_nouls(self, state, question):
        nouls = {
            option: self.judge(state, {"type": "noul", "instructions": f"{question['instructions']} {text}"})
            for option, text in question["criteria"].items()
            if option != "none"
        }
        best = max(nouls, key=nouls.get)
        return {best: nouls[best], "none": 1 - nouls[best]}

    def _judged(self, state, question):
        verdict = self.judge(state, question)
        if question["type"] == "noul":
            return {"type": "noul", "noul": round(verdict, 2)}
        if not isinstance(verdict, dict):
            verdict = self._by_nouls(state, question)
        probabilities = {option: round(verdict.get(option, 0), 2) for option in question["criteria"]}
        choice = max(probabilities, key=probabilities.get)
        return {"type": "choice", "choice": choice, "confidence": probabilities[choice], "probabilities": probabilities}


_TEXT = r'"(?:[^"\\]|\\.)*"'


def only_walks(state, question):
    """A model that says yes to all but the readings."""
    return 0.02 if "Query: " in question["instructions"] else 0.9


def knows_path(seed, *steps, answer_property=""):
    """A model that knows which steps, such as "-made_by->", lead from `seed` to the answer, and reads only the text."""

    def judge(state, question):
        text = question["instructions"]
        if "still missing" in text:
            return 0.04 if _facts_hold_path(state["facts"], seed, steps) else 0.96
        if "Path: " not in text:
            return 0.02
        path = text.split("Path: ", 1)[1]
        asked = tuple(re.findall(r"<-\S+-|-\S+->", re.sub(_TEXT, "", path).split(";")[0].split(" [")[0]))
        if json.loads(re.match(_TEXT, path)[0]) != seed:
            return 0.02
        if "exactly what" in text and "; " in re.sub(_TEXT, "", path):
            return 0.95 if asked == steps and answer_property and f"; {answer_property} of" in path else 0.0
        if "exactly what" in text:
            return 0.95 if asked == steps and not answer_property else 0.03
        return 0.93 if asked == steps[: len(asked)] else 0.0

    return judge


def _facts_hold_path(facts, seed, steps):
    found = (re.fullmatch(rf"({_TEXT}) -(\S+)-> ({_TEXT})", fact) for fact in facts)
    moves = [
        move
        for number, match in enumerate(filter(None, found))
        for src, dst in [(json.loads(match[1]), json.loads(match[3]))]
        for move in ((src, f"-{match[2]}->", dst, number), (dst, f"<-{match[2]}-", src, number))
    ]
    here = {(seed, None)}
    for step in steps:
        here = {
            (far, n)
            for node, came_by in here
            for near, way, far, n in moves
            if (near, way) == (node, step) and n != came_by
        }
    return bool(here)
