"""The programs that .ci/deploy installs, and the chart as they render it."""

import json
import os
import re
import shutil
import subprocess

import trustme
import yaml

from tests.support.processes import ROOT, program

CHART = ROOT / "deploy/helm/jev-graph"
NAMESPACE = "graphs"
QUESTION = re.search(r"call ASK,makers,(.+)\)", (ROOT / "Makefile").read_text())[1]
ANSWER = "Aldmoor Polytechnic"
TOKEN = "token-of-the-app-0123456789"
AUTH = {"tokens": [{"name": "app", "token": "env:APP_TOKEN", "graphs": ["*"], "access": ["read", "write"]}]}
BASE = {"image": {"repository": "jev-graph"}, "config": {"auth": AUTH}, "secrets": {"APP_TOKEN": TOKEN}}
SAMPLE = {"graph": {"config": {"store": {"source": "sample:makers"}}}}
ONE_WITH_A_VOLUME = {
    "minReplicas": 1,
    "maxReplicas": 1,
    "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "graph"}}],
    "volumeMounts": [{"name": "data", "mountPath": "/data"}],
}
WRITABLE_FILE = {"source": "/data/graph.db", "writable": True}
WRITER = {"graph": {**ONE_WITH_A_VOLUME, "config": {"store": WRITABLE_FILE}}}
AUTHORITY = trustme.CA()


def tool(name):
    return shutil.which(name, path=ROOT / ".tools/deploy/bin") or program(name)


def call(name, *arguments, stdin="", env=None):
    command = [tool(name), *map(str, arguments)]
    environment = {**os.environ, **(env or {})}
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", env=environment, timeout=900)


def output(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def merged(*layers):
    result = {}
    for layer in layers:
        for key, value in layer.items():
            both = isinstance(value, dict) and isinstance(result.get(key), dict)
            result[key] = merged(result[key], value) if both else value
    return result


def values(*layers):
    return json.dumps(merged(BASE, *layers))


def template(*layers):
    return call("helm", "template", "jev-graph", CHART, "--namespace", NAMESPACE, "-f", "-", stdin=values(*layers))


def render(*layers):
    """The objects, by kind and by name without the release's."""
    objects = filter(None, yaml.safe_load_all(output(template(*layers))))
    return {(each["kind"], each["metadata"]["name"].removeprefix("jev-graph-")): each for each in objects}


def pod(objects, service):
    return objects["Deployment", service]["spec"]["template"]


def config(objects, service):
    return yaml.safe_load(objects["ConfigMap", service]["data"]["config.yaml"])


def certificate(name):
    issued = AUTHORITY.issue_cert(name)
    parts = {"cert": issued.cert_chain_pems[0], "key": issued.private_key_pem, "ca": AUTHORITY.cert_pem}
    return {key: part.bytes().decode() for key, part in parts.items()}


def tls(mutual):
    return {
        service: {"tls": {**certificate(f"jev-graph-{service}.{NAMESPACE}.svc"), "mutual": mutual}}
        for service in ("graph", "explorer")
    }
