"""Text search by scanning, since SPARQL 1.1 has no index for it."""

import math
from collections import Counter

from rapidfuzz.distance import OSA, Prefix

from graph_service.stores import Search
from graph_service.stores.rdf_terms import RDF_TYPE, local_name
from graph_service.stores.sparql.endpoint import Endpoint
from service_runtime.language.text import search_terms, stem, words

_MOST_ROWS = 5_000
_PER_TERM = 4


def _pieces(term: str, search: Search) -> list[str]:
    """Texts of which any match holds one. A single edit leaves one half of a word whole."""
    if term in search.fuzzy and len(term) >= 6:
        return [term[: len(term) // 2], term[len(term) // 2 + 1 :]][: 1 + (len(term) > 6)]
    root = term[: Prefix.similarity(term, stem(term))]
    return [root if len(root) > 3 else term]


async def scan(endpoint: Endpoint, search: Search) -> list[str]:
    """The best matching nodes' IRIs."""
    terms = [term for term in search.terms if term.isalnum()]
    if not terms:
        return []
    # Terms hold only letters and digits, so they are safe both in a literal and in a pattern.
    pattern = "|".join(piece for term in terms for piece in _pieces(term, search))
    queries = (
        f'SELECT ?s ?v {{ ?s ?p ?v FILTER(isLiteral(?v) && isIRI(?s) && REGEX(STR(?v), "{pattern}", "i")) }}',
        # A node that is only ever pointed at is named by its IRI.
        f"""SELECT ?s {{ {{ SELECT DISTINCT ?s {{ ?x ?p ?s FILTER(isIRI(?s) && ?p != <{RDF_TYPE}>) }} }}
                         FILTER(REGEX(STR(?s), "({pattern})[^/#]*$", "i")) }}""",
    )
    scores: Counter[str] = Counter()
    holders: dict[str, dict[str, float]] = {term: {} for term in terms}
    for found in await endpoint.select_all(f"{query} LIMIT {_MOST_ROWS}" for query in queries):
        for row in found:
            node_id = row["s"]["value"]
            held = search_terms(words(row["v"]["value"][:2_000] if "v" in row else local_name(node_id)))
            stems = {*map(stem, held)}
            for term in terms:
                if (
                    stem(term) in stems
                    or (search.prefix and any(word.startswith(term) for word in held))
                    or (term in search.fuzzy and any(OSA.distance(term, word, score_cutoff=1) <= 1 for word in held))
                ):
                    holders[term][node_id] = max(holders[term].get(node_id, 0), 1 / math.sqrt(len(held)))
    for fits in holders.values():
        scores.update({node_id: fit * math.log(2 + _MOST_ROWS / len(fits)) for node_id, fit in fits.items()})
    best = sorted(scores, key=lambda node_id: (-scores[node_id], node_id))[: search.limit]
    best += [n for fits in holders.values() for n in sorted(fits, key=lambda n: (-fits[n], n))[:_PER_TERM]]
    return list(dict.fromkeys(best))
