"""The chart against a real API server on loopback, which has no nodes."""

import json
import re
import secrets
import subprocess
from contextlib import ExitStack

import pytest
import yaml

from tests.deploy.tooling import (
    AUTHORITY,
    CHART,
    NAMESPACE,
    SAMPLE,
    WRITER,
    call,
    merged,
    output,
    pod,
    render,
    tls,
    tool,
    values,
)
from tests.support.processes import ROOT, eventually, free_port

pytestmark = pytest.mark.tools

PEER = {"namespaceSelector": {"matchLabels": {"team": "data"}}, "podSelector": {"matchLabels": {"app": "writer"}}}
OWN = {
    "existingSecrets": ["more"],
    "tls": {"existingSecret": "certificate", "mutual": True},
    "minReplicas": 3,
    "maxReplicas": 3,
    "startupSeconds": 1,
    "resources": {"limits": {"memory": "2Gi"}},
    "env": [{"name": "OTEL_SERVICE_NAME", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}],
    "volumes": [{"name": "files", "configMap": {"name": "files"}}],
    "volumeMounts": [{"name": "files", "mountPath": "/files"}],
    "nodeSelector": {"pool": "graphs"},
    "tolerations": [{"key": "pool", "operator": "Exists"}],
    "podAnnotations": {"prometheus.io/port": "9090"},
}
EVERY_VALUE = {
    "image": {"tag": "1", "pullPolicy": "Always", "pullSecrets": ["registry"]},
    "existingSecrets": ["tokens"],
    "graph": OWN,
    "explorer": OWN,
    "networkPolicy": {"graphPeers": [PEER], "metricsPeers": [{"ipBlock": {"cidr": "192.0.2.0/24"}}]},
}
OPEN = {"config": None, "secrets": None, "allowUnauthenticated": True, "networkPolicy": {"enabled": False}}
EXAMPLES = [
    yaml.safe_load(text) for text in re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/deploy.md").read_text(), re.S)
]
CONFIGURATIONS = {
    "tokens": SAMPLE,
    "open": merged(SAMPLE, OPEN),
    "tls": merged(SAMPLE, tls(mutual=False)),
    "mutual tls": merged(SAMPLE, tls(mutual=True), {"config": None}),
    "a writable file": WRITER,
    "every value": merged(SAMPLE, EVERY_VALUE),
    "the manual's Neo4j": merged({"secrets": None}, EXAMPLES[0]),
    "the manual's SQLite": EXAMPLES[1],
}


class Cluster:
    def __init__(self, kubeconfig):
        self._flags = ("--kubeconfig", kubeconfig, "--namespace", NAMESPACE)
        self._env = {"KUBECACHEDIR": str(kubeconfig.with_name("cache"))}

    def run(self, name, *arguments, stdin=""):
        return call(name, *self._flags, *arguments, stdin=stdin, env=self._env)

    def dry_run(self, *objects):
        flags = ("--dry-run=server", "--validate=strict", "--warnings-as-errors")
        return self.run("kubectl", "apply", *flags, "-f", "-", stdin=yaml.safe_dump_all(objects))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder, token, port = tmp_path_factory.mktemp("cluster"), secrets.token_hex(), free_port()
    clients, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    issued = AUTHORITY.issue_cert("127.0.0.1")
    issued.cert_chain_pems[0].write_to_path(folder / "cert")
    issued.private_key_pem.write_to_path(folder / "key")
    AUTHORITY.cert_pem.write_to_path(folder / "ca")
    (folder / "tokens").write_text(f"{token},admin,admin,system:masters\n")
    kubeconfig = {
        "clusters": [{"name": "it", "cluster": {"server": f"https://127.0.0.1:{port}", "certificate-authority": "ca"}}],
        "users": [{"name": "it", "user": {"token": token}}],
        "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
        "current-context": "it",
    }
    (folder / "kubeconfig").write_text(json.dumps({"apiVersion": "v1", "kind": "Config", **kubeconfig}))
    servers = {
        "etcd": {
            "data-dir": "data",
            "listen-client-urls": clients,
            "advertise-client-urls": clients,
            "listen-peer-urls": peers,
            "initial-advertise-peer-urls": peers,
            "initial-cluster": f"default={peers}",
        },
        "kube-apiserver": {
            "etcd-servers": clients,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "endpoint-reconciler-type": "none",
            "secure-port": port,
            "tls-cert-file": "cert",
            "tls-private-key-file": "key",
            "token-auth-file": "tokens",
            "authorization-mode": "RBAC",
            "service-account-issuer": "tests",
            "service-account-key-file": "key",
            "service-account-signing-key-file": "key",
            "service-cluster-ip-range": "10.0.0.0/24",
        },
    }
    it, processes = Cluster(folder / "kubeconfig"), {}

    def ready():
        for name, process in processes.items():
            assert process.poll() is None, (folder / f"{name}.log").read_text()
        return it.run("kubectl", "get", "--raw", "/readyz").returncode == 0

    with ExitStack() as stack:
        for name, flags in servers.items():
            command = [tool(name), *(f"--{flag}={value}" for flag, value in flags.items())]
            log = stack.enter_context((folder / f"{name}.log").open("w"))
            processes[name] = stack.enter_context(subprocess.Popen(command, cwd=folder, stdout=log, stderr=log))
            stack.callback(processes[name].kill)
        eventually(ready, 120)
        output(it.run("kubectl", "create", "namespace", NAMESPACE))
        levels = (f"pod-security.kubernetes.io/{mode}=restricted" for mode in ("enforce", "warn"))
        output(it.run("kubectl", "label", "namespace", NAMESPACE, *levels))
        # Admitting a pod needs this, and no controller runs to create it.
        output(it.run("kubectl", "create", "serviceaccount", "default"))
        yield it


def bare_pod(objects, service):
    """The level is enforced on pods. A Deployment only draws a warning."""
    return merged(pod(objects, service), {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": service}})


@pytest.mark.parametrize("layer", CONFIGURATIONS.values(), ids=CONFIGURATIONS)
def test_a_restricted_namespace_accepts_the_chart_and_its_pods(cluster, layer):
    objects = render(layer)
    accepted = output(cluster.dry_run(*objects.values(), bare_pod(objects, "graph"), bare_pod(objects, "explorer")))
    assert accepted.count("created (server dry run)") == len(objects) + 2


def test_the_dry_run_catches_a_violation_of_the_level(cluster):
    objects = render(SAMPLE)
    del pod(objects, "graph")["spec"]["securityContext"]["seccompProfile"]
    for each, verdict in ((objects["Deployment", "graph"], "would violate"), (bare_pod(objects, "graph"), "violates")):
        done = cluster.dry_run(each)
        assert done.returncode != 0
        assert f'{verdict} PodSecurity "restricted' in done.stderr


def test_the_dry_run_catches_an_unknown_field(cluster):
    done = cluster.dry_run(merged(render(SAMPLE)["Deployment", "graph"], {"spec": {"replica": 1}}))
    assert done.returncode != 0
    assert 'unknown field "spec.replica"' in done.stderr


def test_a_release_can_change_to_a_writable_file_and_back(cluster):
    release = "a-release-whose-name-is-as-long-as-helm-will-let-it-b"
    chosen = f"app.kubernetes.io/instance={release},app.kubernetes.io/component=graph"
    for layer, strategy, autoscalers in ((SAMPLE, "RollingUpdate", 1), (WRITER, "Recreate", 0)) * 2:
        output(cluster.run("helm", "upgrade", "--install", release, CHART, "-f", "-", stdin=values(layer)))
        listed = output(cluster.run("kubectl", "get", "deployments,hpa", "--selector", chosen, "--output", "json"))
        deployment, *rest = json.loads(listed)["items"]
        assert (deployment["spec"]["strategy"]["type"], len(rest)) == (strategy, autoscalers)
