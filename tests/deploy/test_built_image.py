"""The image, built by buildah on a Debian base made here, so that no engine or image registry is needed."""

import json
import os
import shutil
import ssl
from pathlib import Path

import pytest
import trustme
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.deploy.tooling import ANSWER, QUESTION, call, output
from tests.support.processes import ROOT, missing
from tests.support.sql_servers import PASSWORD, Postgres, running

pytestmark = pytest.mark.tools

# Added to the bundle that the build trusts, to show where that bundle ends up.
MARKER = trustme.CA().cert_pem.bytes().decode()


class Image:
    def __init__(self, folder):
        self._flags = ("--root", folder / "root", "--runroot", folder / "run", "--storage-driver", "vfs")

    def buildah(self, *arguments):
        return output(call("buildah", *self._flags, *arguments)).strip()

    def run(self, *command):
        """As the image's own user, with the hub switched off."""
        return self.buildah("run", "--isolation", "chroot", "--env", "HF_HUB_OFFLINE=1", "built", "--", *command)


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    if os.geteuid() != 0:
        missing("a base image, which only root can make,")
    folder = tmp_path_factory.mktemp("image")
    it, base, bundle = Image(folder), folder / "base", folder / "bundle.pem"
    try:
        output(call("debootstrap", "--variant=minbase", "--include=python3-venv,ca-certificates", "bookworm", base))
        # The vfs driver copies the whole base at every step.
        for unused in ("var/cache/apt", "var/lib/apt/lists", "usr/share/doc", "usr/share/locale", "usr/share/man"):
            shutil.rmtree(base / unused)
        it.buildah("from", "--name", "base", "scratch")
        it.buildah("add", "base", base, "/")
        it.buildah("config", "--env", "PATH=/usr/sbin:/usr/bin", "base")
        it.buildah("commit", "--rm", "base", "localhost/base")
        bundle.write_text(Path(ssl.get_default_verify_paths().cafile).read_text() + "\n" + MARKER)
        flags = (
            "--isolation=chroot",
            "--pull-never",
            "--build-arg=BASE=localhost/base",
            f"--secret=id=ca,src={bundle}",
        )
        it.buildah("build", *flags, "--file", ROOT / "deploy/Dockerfile", "--tag", "localhost/jev-graph", ROOT)
        it.buildah("from", "--pull-never", "--name", "built", "localhost/jev-graph")
        yield it
    finally:
        shutil.rmtree(folder)


def test_it_answers_the_demo_question_with_its_own_encoder_and_writes_only_to_tmp(image):
    settings = json.loads(image.buildah("inspect", "built"))["OCIv1"]["config"]
    user = image.run("id", "-u")
    assert user != "0"
    assert settings["User"] == f"{user}:{user}"

    result = json.loads(image.run(*settings["Entrypoint"], "explore", QUESTION, "--graph", "sample:makers", "--json"))
    assert result["answers"][0]["text"] == ANSWER
    assert (result["stats"]["decider"], result["stats"]["degraded_decisions"]) == ("local", 0)

    root = Path(image.buildah("mount", "built"))
    owned = output(call("find", root, "-uid", user, "-not", "-path", root / "tmp/*", "-printf", "/%P\n"))
    assert owned.split() == ["/data"]
    # Where onnxruntime queues its telemetry, if that is on.
    assert not (root / "tmp/.cache/Microsoft").exists()


def test_it_has_the_extras_and_every_package_at_its_pinned_version(image):
    pins = [Requirement(line) for line in (ROOT / "constraints.txt").read_text().splitlines()]
    listed = json.loads(image.run("pip", "list", "--format=json", "--disable-pip-version-check"))
    installed = {canonicalize_name(each["name"]): each["version"] for each in listed}
    unpinned = {
        name
        for name, version in installed.items()
        if not any(pin.name == name and version in pin.specifier for pin in pins)
    }
    assert unpinned <= {"jev-graph", "pip", "setuptools"}
    assert "pytest" not in installed
    drivers = "neo4j, pyoxigraph, duckdb, psycopg, pymysql, python_calamine"
    image.run("python", "-c", f"import {drivers}, opentelemetry.exporter.otlp.proto.grpc.trace_exporter")


def test_it_counts_in_postgresql_with_a_password_from_its_environment(image):
    with running(Postgres) as server:
        source = server.sample().fill({"boats": ("name text PRIMARY KEY", [("Gull",), ("Tern",)])}).source
        config = json.dumps({"store": {"source": source.replace(f":{PASSWORD}", ""), "password": "env:DB_PASSWORD"}})
        script = 'echo "$0" >/tmp/c.yaml; jev-graph --config /tmp/c.yaml explore "How many boats are there?" --json'
        printed = image.run("env", f"DB_PASSWORD={PASSWORD}", "sh", "-c", script, config)
    assert json.loads(printed)["table"]["rows"] == [[2]]


def test_it_holds_nothing_of_the_machine_that_built_it(image):
    traces = (MARKER.splitlines()[-3], f"{ROOT}/")
    described = json.dumps(json.loads(image.buildah("inspect", "--type=image", "localhost/jev-graph"))["OCIv1"])
    assert not [trace for trace in (*traces, "CERT") if trace in described]
    patterns = (f"--regexp={trace}" for trace in traces)
    found = call("grep", "--recursive", "--files-with-matches", "-F", *patterns, image.buildah("mount", "built"))
    assert (found.returncode, found.stdout) == (1, "")
