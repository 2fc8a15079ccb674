"""Loading 100,000 and 1,000,000 edges from each text format, with a tenth as many nodes."""

import json
import os
import shutil
import subprocess
from random import Random

from tests.benchmarks.measuring import ratio
from tests.support.processes import COMMAND

_RELATIONS = "supplies buys_from owns partners_with rivals founded lends_to advises".split()
_IRI = "http://example.org/"


def _nodes(count):
    return ((f"n{number}", f"Firm{number:07}") for number in range(count // 10))


def _edges(count):
    """Each has a number, and each node has ten in a row."""
    random = Random(0)
    for number in range(count):
        yield number, f"n{number // 10}", random.choice(_RELATIONS), f"n{random.randrange(count // 10)}"


def _text(node, edge, start="", middle="", end="", between=""):
    """Writes a file by the templates of a node and an edge. `between` separates the items of a list."""

    def write(count):
        yield start
        if node:
            for place, (node_id, name) in enumerate(_nodes(count)):
                yield between * bool(place) + node % {"id": node_id, "name": name} + "\n"
        yield middle
        for number, src, relation, dst in _edges(count) if edge else ():
            fields = {"n": number, "src": src, "type": relation, "dst": dst, "verb": relation.replace("_", " ")}
            yield between * bool(number) + edge % fields + "\n"
        yield end

    return write


def _adjacency(count):
    yield from _text(_PLAIN_NODE, "", '{"directed": true, "nodes": [', between=",")(count)
    yield '], "adjacency": ['
    row = []
    for number, _, relation, dst in _edges(count):
        row.append({"id": dst, "key": number % 10, "relation": relation})
        if len(row) == 10:
            yield "," * (number > 9) + json.dumps(row) + "\n"
            row = []
    yield "]}"


_PLAIN_NODE = '{"id": "%(id)s", "name": "%(name)s"}'
_OUR_EDGE = '{"src": "%(src)s", "type": "%(type)s", "dst": "%(dst)s", "properties": {"n": %(n)d}}'
_GRAPHML = '<graphml><key id="n" for="edge" attr.name="n" attr.type="long"/><graph>', "", "</graph></graphml>"
_FORMATS = {
    "triples": {"g.tsv": _text("", "%(src)s\t%(type)s\t%(dst)s")},
    "CSV": {
        "nodes.csv": _text("%(id)s,%(name)s", "", "id,name\n"),
        "edges.csv": _text("", "%(src)s,%(type)s,%(dst)s,%(n)d", "source,type,target,n\n"),
    },
    "neo4j-admin": {
        "firms_header.csv": _text("", "", ":ID(F){label:Firm},name\n"),
        "firms.csv": _text("%(id)s,%(name)s", ""),
        "deals_header.csv": _text("", "", ":START_ID(F),:TYPE,:END_ID(F),n:int\n"),
        "deals.csv": _text("", "%(src)s,%(type)s,%(dst)s,%(n)d"),
    },
    "JSON": {"g.json": _text(_PLAIN_NODE, _OUR_EDGE, '{"nodes": [', '], "edges": [', "]}", ",")},
    "JSON Lines": {"g.jsonl": _text(_PLAIN_NODE, _OUR_EDGE)},
    "APOC": {
        "g.json": _text(
            '{"type": "node", "id": "%(id)s", "labels": ["Firm"], "properties": {"name": "%(name)s"}}',
            '{"type": "relationship", "id": "%(n)d", "label": "%(type)s", "start": {"id": "%(src)s", '
            '"labels": ["Firm"]}, "end": {"id": "%(dst)s", "labels": ["Firm"]}}',
        )
    },
    "MCP memory": {
        "memory.jsonl": _text(
            '{"type": "entity", "name": "%(id)s", "entityType": "firm", "observations": ["%(name)s"]}',
            '{"type": "relation", "from": "%(src)s", "to": "%(dst)s", "relationType": "%(type)s"}',
        )
    },
    "node-link": {
        "g.json": _text(
            _PLAIN_NODE,
            '{"source": "%(src)s", "target": "%(dst)s", "relation": "%(type)s", "n": %(n)d}',
            *('{"nodes": [', '], "links": [', "]}", ","),
        )
    },
    "adjacency JSON": {"g.json": _adjacency},
    "Cytoscape": {
        "g.json": _text(
            f'{{"data": {_PLAIN_NODE}}}',
            '{"data": {"source": "%(src)s", "target": "%(dst)s", "relation": "%(type)s"}}',
            *('{"elements": {"nodes": [', '], "edges": [', "]}}", ","),
        )
    },
    "GraphML": {
        "g.graphml": _text(
            '<node id="%(id)s"><data key="name">%(name)s</data></node>',
            '<edge id="e%(n)d" source="%(src)s" target="%(dst)s"><data key="type">%(type)s</data>'
            '<data key="n">%(n)d</data></edge>',
            *_GRAPHML,
        )
    },
    "LightRAG": {
        "g.graphml": _text(
            '<node id="%(id)s"><data key="description">%(name)s</data><data key="source_id">chunk-1</data></node>',
            '<edge source="%(src)s" target="%(dst)s"><data key="description">%(src)s %(verb)s %(dst)s.</data>'
            '<data key="keywords">trade</data><data key="source_id">chunk-%(n)d</data></edge>',
            *_GRAPHML,
        )
    },
    "GEXF": {
        "g.gexf": _text(
            '<node id="%(id)s" label="%(name)s"/>',
            '<edge id="%(n)d" source="%(src)s" target="%(dst)s" label="%(type)s" weight="1.5"/>',
            *("<gexf><graph><nodes>", "</nodes><edges>", "</edges></graph></gexf>"),
        )
    },
    "GML": {
        "g.gml": _text(
            'node [ id "%(id)s" label "%(name)s" ]',
            'edge [ source "%(src)s" target "%(dst)s" label "%(type)s" n %(n)d ]',
            *("graph [\n", "", "]"),
        )
    },
    "Pajek": {"g.net": _text("%(id)s %(name)s", "%(src)s %(dst)s 1 l %(type)s", "*Vertices\n", "*Arcs\n")},
    "edge list": {"g.edgelist": _text("", "%(src)s %(dst)s {'relation': '%(type)s'}")},
    "adjacency list": {"g.adjlist": _text("", "%(src)s %(dst)s")},
    "Turtle": {"g.ttl": _text(':%(id)s :name "%(name)s" .', ":%(src)s :%(type)s :%(dst)s .", f"@prefix : <{_IRI}> .")},
    "N-Triples": {
        "g.nt": _text(
            f'<{_IRI}%(id)s> <{_IRI}name> "%(name)s" .', f"<{_IRI}%(src)s> <{_IRI}%(type)s> <{_IRI}%(dst)s> ."
        )
    },
    "RDF/XML": {
        "g.rdf": _text(
            '<r:Description r:about="%(id)s"><name>%(name)s</name></r:Description>',
            '<r:Description r:about="%(src)s"><%(type)s r:resource="%(dst)s"/></r:Description>',
            *(f'<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="{_IRI}">', "", "</r:RDF>"),
        )
    },
    "JSON-LD": {
        "g.jsonld": _text(
            _PLAIN_NODE,
            '{"id": "%(src)s", "%(type)s": {"id": "%(dst)s"}}',
            *('{"@context": "https://schema.org", "@graph": [', ",", "]}", ","),
        )
    },
}


def _load(files, count, scratch):
    """The seconds of CPU and the peak MiB."""
    (folder := scratch / "files").mkdir()
    for name, write in files.items():
        with (folder / name).open("w") as file:
            file.writelines(write(count))
    command = [*COMMAND, "load", folder, "--graph", folder / "store.db", "--json", "--quiet"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        report = process.stdout.read()
        _, process.returncode, usage = os.wait4(process.pid, 0)
    assert json.loads(report)["edges_read"] == count
    shutil.rmtree(folder)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def measure(metaqa, scratch, edges=10**6, names=_FORMATS):
    for name in names:
        (small, _), (large, peak) = (_load(_FORMATS[name], count, scratch) for count in (edges // 10, edges))
        ratio(f"{name}, CPU for ten times the edges", large, small, "s", 12)
        ratio(f"{name}, peak memory / 1 GiB", peak, 1024, "MiB", 1)
