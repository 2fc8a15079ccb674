"""Runs the benchmarks, and prints each ratio beside its target. Only figures from one run can be compared.

With BENCH_EVERY=N, `peers`, `reading` and `startup` measure only every Nth question or start.
"""

import argparse
import os
import tempfile
from importlib import import_module
from pathlib import Path

NAMES = (
    "peers",
    "model",
    "reach",
    "growth",
    "startup",
    "hubs",
    "memories",
    "scale",
    "formats",
    "queries",
    "analysis",
    "databases",
    "cluster",
    "tenants",
    "wide",
    "reading",
    "taught",
    "defined",
    "load",
    "richer",
    "text_to_sql",
    "routing",
    "small_model",
)

parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
parser.add_argument("data", type=Path, help="a folder with metaqa/kb.txt and metaqa/dev-1hop.jsonl to dev-3hop.jsonl")
parser.add_argument("names", nargs="*", help=f"any of {', '.join(NAMES)}; all by default")
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(NAMES):
    parser.error(f"there is no benchmark {', '.join(unknown)}")
if not (arguments.data / "metaqa/kb.txt").is_file():
    parser.error(f"{arguments.data} has no metaqa/kb.txt")

for variable in [name for name in os.environ if name.startswith(("TYPESAFE_", "JEV_GRAPH_", "NEO4J_", "OTEL_"))]:
    del os.environ[variable]
for name in arguments.names or NAMES:
    module = import_module(f"tests.benchmarks.{name}")
    print(f"\n{name}: {module.__doc__}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["JEV_GRAPH_CACHE"] = scratch
        module.measure(arguments.data / "metaqa", Path(scratch))
