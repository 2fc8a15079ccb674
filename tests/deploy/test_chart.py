"""What the chart renders, and what it refuses to."""

import json

import pytest

from service_runtime.settings import ServerSettings
from tests.deploy.tooling import (
    CHART,
    ONE_WITH_A_VOLUME,
    SAMPLE,
    TOKEN,
    WRITABLE_FILE,
    WRITER,
    call,
    config,
    merged,
    output,
    pod,
    render,
    template,
    tls,
    values,
)

pytestmark = pytest.mark.tools

SERVICES = ("graph", "explorer")
NO_TOKENS = {"config": {"auth": {"tokens": []}}}
MUTUAL = {"tls": {"existingSecret": "mine", "mutual": True}}
SQLITE_STORES = {
    "a file": {"store": WRITABLE_FILE},
    "a named graph": {"graphs": {"a": {"source": "sample:makers"}, "b": WRITABLE_FILE}},
    "the sqlite adapter": {"store": {**WRITABLE_FILE, "adapter": "sqlite"}},
    "the memory adapter": {"store": {**WRITABLE_FILE, "adapter": "memory"}},
    "a source in a variable": {"store": {**WRITABLE_FILE, "source": "env:SOURCE"}},
    "an adapter in a variable": {"store": {**WRITABLE_FILE, "adapter": "env?:ADAPTER"}},
    "writable in a variable": {"store": {**WRITABLE_FILE, "writable": "env?:WRITABLE"}},
}


def refusal(*layers):
    done = template(*layers)
    assert done.returncode != 0
    assert not done.stdout
    return done.stderr


def test_the_chart_passes_helms_lint():
    assert "0 chart(s) failed" in output(call("helm", "lint", "--strict", CHART, "-f", "-", stdin=values(SAMPLE)))


def test_each_service_is_scaled_by_its_autoscaler_alone_and_has_a_disruption_budget():
    objects = render(SAMPLE)
    for service in SERVICES:
        deployment, labels = objects["Deployment", service], pod(objects, service)["metadata"]["labels"]
        assert "replicas" not in deployment["spec"]
        target = objects["HorizontalPodAutoscaler", service]["spec"]["scaleTargetRef"]
        assert target["name"] == deployment["metadata"]["name"]
        assert objects["PodDisruptionBudget", service]["spec"]["selector"] == {"matchLabels": labels}
        assert objects["Service", service]["spec"]["selector"] == labels


def test_the_explorer_dials_the_headless_service_and_every_port_is_one_that_is_listened_on():
    objects = render(SAMPLE)
    graph = objects["Service", "graph"]
    assert graph["spec"]["clusterIP"] == "None"
    address = "dns:///{name}.{namespace}.svc:{port}".format(**graph["metadata"], port=graph["spec"]["ports"][0]["port"])
    assert config(objects, "explorer")["explorer_service"]["graph_service"] == address
    for service in SERVICES:
        ports = {
            port["name"]: port["containerPort"] for port in pod(objects, service)["spec"]["containers"][0]["ports"]
        }
        section = config(objects, service)[f"{service}_service"]
        assert section["listen"] == f"0.0.0.0:{ports['grpc']}"
        assert section["admin_listen"] == f"0.0.0.0:{ports['admin']}"
        assert objects["Service", service]["spec"]["ports"][0]["port"] == ports["grpc"]


def test_the_graph_service_admits_only_the_explorer_and_the_listed_peers():
    objects = render(SAMPLE)
    explorer = {"podSelector": {"matchLabels": pod(objects, "explorer")["metadata"]["labels"]}}
    policy = objects["NetworkPolicy", "graph"]["spec"]
    assert policy["podSelector"] == {"matchLabels": pod(objects, "graph")["metadata"]["labels"]}
    assert policy["ingress"] == [{"ports": [{"port": 50051}], "from": [explorer]}]

    writer, scraper = ({"podSelector": {"matchLabels": {"app": name}}} for name in ("writer", "scraper"))
    objects = render(SAMPLE, {"networkPolicy": {"graphPeers": [writer], "metricsPeers": [scraper]}})
    assert objects["NetworkPolicy", "graph"]["spec"]["ingress"] == [
        {"ports": [{"port": 50051}], "from": [explorer, writer]},
        {"ports": [{"port": 9090}], "from": [scraper]},
    ]


@pytest.mark.parametrize("seconds", [None, 0.5, 300])
def test_a_pod_outlasts_its_services_shutdown_grace(seconds):
    objects = render(SAMPLE, {"config": {f"{name}_service": {"shutdown_grace_seconds": seconds} for name in SERVICES}})
    grace = seconds or ServerSettings(listen="").shutdown_grace_seconds
    for service in SERVICES:
        spec = pod(objects, service)["spec"]
        pause = int(spec["containers"][0]["lifecycle"]["preStop"]["exec"]["command"][1])
        assert spec["terminationGracePeriodSeconds"] > pause + grace


@pytest.mark.parametrize(
    ("change", "rolled"),
    [
        ({}, set()),
        ({"config": {"log": {"level": "debug"}}}, {"graph", "explorer"}),
        ({"explorer": {"config": {"decider": "rules"}}}, {"explorer"}),
        ({"secrets": {"APP_TOKEN": TOKEN + "2"}}, {"graph", "explorer"}),
        ({"graph": {"secrets": {"NEO4J_PASSWORD": "new"}}}, {"graph"}),
        ({"graph": {"tls": {"cert": "renewed"}}}, {"graph"}),
        ({"graph": {"tls": {"ca": "renewed"}}}, {"graph", "explorer"}),
    ],
)
def test_a_change_rolls_the_pods_that_it_concerns(change, rolled):
    secured = tls(mutual=False)
    before, after = render(SAMPLE, secured), render(SAMPLE, secured, change)
    assert {service for service in SERVICES if pod(before, service) != pod(after, service)} == rolled


def test_any_key_reaches_the_configuration_and_a_services_own_wins():
    shared = {"later": {"bytes": 4194304, "on": True, "names": ["名称"], "off": "no"}}
    objects = render(SAMPLE, {"config": shared, "explorer": {"config": {"later": {"on": False}}}})
    assert config(objects, "graph")["later"] == shared["later"]
    assert config(objects, "explorer")["later"] == {**shared["later"], "on": False}
    assert "store" not in config(objects, "explorer")


def test_a_secret_is_only_in_a_secret_and_only_in_that_of_its_service():
    own = {"graph": {"secrets": {"NEO4J_PASSWORD": "horse-7"}}, "explorer": {"secrets": {"TYPESAFE_API_KEY": "key-7"}}}
    objects = render(SAMPLE, own, tls(mutual=True))
    assert set(objects["Secret", "graph"]["data"]) == {"APP_TOKEN", "NEO4J_PASSWORD"}
    assert set(objects["Secret", "explorer"]["data"]) == {"APP_TOKEN", "TYPESAFE_API_KEY"}
    rest = json.dumps([each for (kind, _), each in objects.items() if kind != "Secret"])
    assert not [secret for secret in (TOKEN, "horse-7", "key-7", "PRIVATE KEY") if secret in rest]


def test_existing_secrets_are_used_in_place():
    graph = {"existingSecrets": ["neo4j"], "tls": {"existingSecret": "graph-cert"}}
    objects = render(SAMPLE, {"secrets": None, "existingSecrets": ["tokens"], "graph": graph})
    assert "Secret" not in {kind for kind, _ in objects}
    for service, names, keys in (("graph", ["tokens", "neo4j"], []), ("explorer", ["tokens"], ["ca.crt"])):
        spec = pod(objects, service)["spec"]
        assert [source["secretRef"]["name"] for source in spec["containers"][0]["envFrom"]] == names
        (mounted,) = (volume["secret"] for volume in spec["volumes"] if "secret" in volume)
        assert (mounted["secretName"], [item["key"] for item in mounted.get("items", [])]) == ("graph-cert", keys)


@pytest.mark.parametrize("stores", SQLITE_STORES.values(), ids=SQLITE_STORES)
def test_a_writable_sqlite_store_has_one_replica_that_is_recreated(stores):
    for layer in ({"graph": {"config": stores}}, {"config": stores}):
        one = merged({"graph": ONE_WITH_A_VOLUME}, layer)
        objects = render(one)
        spec = objects["Deployment", "graph"]["spec"]
        assert (spec["replicas"], spec["strategy"]) == (1, {"type": "Recreate"})
        assert ("HorizontalPodAutoscaler", "graph") not in objects
        assert objects["Deployment", "explorer"]["spec"]["strategy"]["type"] == "RollingUpdate"
        assert "only one replica" in refusal(one, {"graph": {"minReplicas": 2, "maxReplicas": 2}})
        assert "only one replica" in refusal(one, {"graph": {"maxReplicas": 2}})


@pytest.mark.parametrize(
    "store",
    [
        {"source": "/data/graph.db", "writable": False},
        {"source": "neo4j+s://db:7687", "writable": True},
        {"source": "env:SOURCE", "adapter": "neo4j", "writable": True},
        {"adapter": "mine.stores:make", "writable": True},
    ],
)
def test_any_other_store_may_have_many_replicas(store):
    objects = render({"graph": {"config": {"store": store}}})
    assert objects["HorizontalPodAutoscaler", "graph"]["spec"]["maxReplicas"] > 1
    assert objects["Deployment", "graph"]["spec"]["strategy"]["type"] == "RollingUpdate"


@pytest.mark.parametrize("mounts", [[], [{"mountPath": "/dat"}], [{"mountPath": "/data", "readOnly": True}]])
def test_a_writable_sqlite_store_needs_a_volume(mounts):
    assert "writes would be lost" in refusal(WRITER, {"graph": {"volumeMounts": mounts}})


@pytest.mark.parametrize(
    ("layer", "service"),
    [
        ({"config": None}, "graph"),
        (NO_TOKENS, "graph"),
        ({"explorer": NO_TOKENS}, "explorer"),
        ({**NO_TOKENS, **tls(mutual=False)}, "graph"),
        ({**NO_TOKENS, "graph": MUTUAL, "explorer": {"tls": {"existingSecret": "mine"}}}, "explorer"),
    ],
)
def test_a_service_with_no_authentication_must_be_allowed(layer, service):
    assert f"the {service} service would authenticate no caller" in refusal(SAMPLE, layer)
    objects = render(SAMPLE, layer, {"allowUnauthenticated": True})
    assert config(objects, service)[f"{service}_service"]["allow_unauthenticated"] is True


@pytest.mark.parametrize(
    "given",
    [
        {"auth": {"tokens": [{"token": "hunter2", "graphs": ["*"]}]}},
        {"jev": {"api_key": "hunter2"}},
        {"explorer_service": {"graph_token": "hunter2"}},
        {"graphs": {"profiles": {"source": "neo4j://db", "password": "hunter2"}}},
        {"graphs": {"a": {"source": "neo4j://me:hunter2@db"}}},
        {"graphs": {"a": {"source": "https://db/query?key=hunter2"}}},
    ],
)
def test_a_secret_in_the_configuration_is_refused_without_being_shown(given):
    message = refusal(SAMPLE, {"config": given})
    assert "a secret in a ConfigMap" in message
    assert "hunter2" not in message


def test_a_relation_may_be_named_like_a_secret():
    glosses = {"has_token": "holds a token"}
    objects = render(SAMPLE, {"graph": {"config": {"store": {"glosses": glosses}}}})
    assert config(objects, "graph")["store"]["glosses"] == glosses


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        ({"image": {"repository": ""}}, "set image.repository"),
        ({"graph": {"config": None}}, "no graph to serve"),
        ({"config": {"graph_service": {"listen": "0.0.0.0:1"}}}, "the chart sets graph_service.listen"),
        ({"config": {"explorer_service": {"allow_unauthenticated": True}}}, "the chart sets explorer_service.allow"),
        ({"config": {"graph_service": {"shutdown_grace_seconds": "env:GRACE"}}}, "must be a number"),
        ({"graph": {"tls": {"mutual": True}}}, "graph.tls.mutual needs a certificate"),
        ({"graph": MUTUAL}, "graph.tls.mutual needs explorer.tls"),
        ({"graph": {"tls": {"cert": "a"}}}, "cert and key together"),
        ({"graph": {"tls": {"cert": "a", "key": "b"}}}, "graph.tls needs ca"),
        ({"graph": {"tls": {"cert": "a", "existingSecret": "b"}}}, "not both"),
        ({"explorer": {"minReplicas": 9}}, "above explorer.maxReplicas"),
        ({"explorer": {"resources": None}}, "needs explorer.resources.requests.cpu"),
        ({"graph": {"replicas": 3}}, "schema"),
        ({"graph": {"minReplicas": 0}}, "schema"),
        ({"allowUnauthenticated": "false"}, "schema"),
        ({"networkPolicy": {"graphPeers": [{}]}}, "schema"),
    ],
)
def test_values_that_cannot_work_are_refused(layer, message):
    assert message in refusal(SAMPLE, layer)


def test_jwts_are_authentication_enough():
    jwt = {"issuer": "https://id.test", "audience": "app", "jwks_url": "https://id.test/keys", "graphs": ["*"]}
    objects = render(SAMPLE, NO_TOKENS, {"config": {"auth": {"jwt": jwt}}})
    assert [config(objects, service)["auth"]["jwt"] for service in ("graph", "explorer")] == [jwt, jwt]


def test_definitions_are_mounted_in_the_graph_service_and_an_edit_rolls_no_pod():
    first, edited = (render(SAMPLE, {"definitions": {"files": {"q.yaml": text}}}) for text in ("version: 1\n", "#\n"))
    assert first["ConfigMap", "graph-definitions"]["data"] == {"q.yaml": "version: 1\n"}
    assert config(first, "graph")["store"]["definitions"] == ["/etc/jev-graph/definitions/q.yaml"]
    assert first["Deployment", "graph"] == edited["Deployment", "graph"]
    assert {"name": "definitions", "configMap": {"name": "jev-graph-graph-definitions"}} in pod(first, "graph")["spec"][
        "volumes"
    ]
    assert "definitions" not in json.dumps([first["Deployment", "explorer"], render(SAMPLE)["Deployment", "graph"]])
    own = {"definitions": {"existingConfigMap": "mine"}}
    assert {"name": "definitions", "configMap": {"name": "mine"}} in pod(render(SAMPLE, own), "graph")["spec"][
        "volumes"
    ]
    assert "not both" in refusal(SAMPLE, own, {"definitions": {"files": {"q.yaml": ""}}})
