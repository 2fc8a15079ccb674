"""Nodes, edges and properties as graph patterns. A node's variable has its name in the tree."""

from collections.abc import Sequence

from graph_service.query.planning import Follow
from graph_service.query.tree import Variable
from graph_service.stores.rdf_terms import RDF_TYPE
from graph_service.stores.sparql.endpoint import iris, literal
from graph_service.stores.sparql.vocabulary import Vocabulary

# In no graph. A pattern takes it in place of a missing node, since an unbound variable would match any node.
NOTHING = "<urn:uuid:6d1f3c0e-52b7-4c1a-9a55-0e7b1c8f4d29>"


def _union(branches: Sequence[str]) -> str:
    return " UNION ".join(f"{{ {branch} }}" for branch in branches)


def _once_each(triples: Sequence[str]) -> list[str]:
    """A branch for each, without what an earlier one matches. Several IRIs may share a name."""
    return [
        " ".join([f"{triple} .", *(f"FILTER NOT EXISTS {{ {earlier} }}" for earlier in triples[:number])])
        for number, triple in enumerate(triples)
    ]


def optional(pattern: str) -> str:
    return f"OPTIONAL {{ {pattern} }}"


def present_or_not(pattern: str) -> str:
    """As `optional`, with no join, for inside an EXISTS."""
    return _union([pattern, f"FILTER NOT EXISTS {{ {pattern} }}"])


def labelled(node: str, labels: Sequence[str], vocabulary: Vocabulary) -> str:
    return f"EXISTS {{ {_union([f'{node} a {each}' for each in vocabulary.classes_of(labels) or [NOTHING]])} }}"


def among(node: str, ids: Sequence[str]) -> str:
    return f"({node} IN ({', '.join(iris(ids)) or NOTHING}))"


def start(variable: Variable, is_linked: bool, vocabulary: Vocabulary) -> str:
    """Binds the variable to each node with its labels and ids, unless it has neither and a link will bind it."""
    node = f"?{variable.name}"
    if variable.ids:
        listed = f"VALUES {node} {{ {' '.join(iris(dict.fromkeys(variable.ids))) or NOTHING} }}"
        if variable.labels:
            return f"{listed} FILTER({labelled(node, variable.labels, vocabulary)})"
        exists = f"FILTER(EXISTS {{ {node} {node}_p {node}_o }} || EXISTS {{ {node}_o {node}_p {node} }})"
        return listed if is_linked else f"{listed} {exists}"
    if variable.labels:
        branches = _once_each([f"{node} a {each}" for each in vocabulary.classes_of(variable.labels) or [NOTHING]])
        return branches[0] if len(branches) == 1 else _union(branches)
    anywhere = _union([f"{node} ?p ?o", f"?s ?p {node} FILTER(?p != <{RDF_TYPE}>)"])
    return "" if is_linked else f"{{ SELECT DISTINCT {node} {{ {anywhere} }} }}"


def edges(move: Follow, near: str, far: str, needs_id: bool, vocabulary: Vocabulary) -> str:
    branches: list[str] = []
    for step in dict.fromkeys(move.steps):
        src, dst = (near, far) if step.direction == "out" else (far, near)
        rest = ""
        if step.direction == "in" and step.reverse() in move.steps:
            rest += f" FILTER(!sameTerm({src}, {dst}))"
        if needs_id:
            rest += f' BIND(CONCAT({literal(f"edge:{step.type}:")}, STR({src}), ":", STR({dst})) AS ?{move.link.edge})'
        triples = [f"{src} {predicate} {dst}" for predicate in vocabulary.predicates_of(step.type)]
        branches += (branch + rest for branch in _once_each(triples))
    branches = branches or [f"{near} {NOTHING} {far} ."]
    return branches[0] if len(branches) == 1 and branches[0].endswith(".") else _union(branches)


def literals(node: str, key: str, term: str, vocabulary: Vocabulary) -> str:
    """Binds `term` to each of a property's literals."""
    triples = [f"{node} {predicate} {term}" for predicate in vocabulary.holders_of(key) or [NOTHING]]
    return f"{triples[0] if len(triples) == 1 else _union(triples)} FILTER(isLiteral({term}))"
