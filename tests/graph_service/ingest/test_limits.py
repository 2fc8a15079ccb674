"""A small file that unpacks to a huge one is refused, by a process that may take 1 GiB."""

import gzip
import io
import subprocess
import sys
import zipfile

import pytest

from tests.support.workbooks import open_document, workbook

MIB = 1 << 20
CAPPED = """import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
from graph_service import StoreSettings
from graph_service.stores.registry import open_store
from jev_graph import JevGraphError
try:
    open_store(StoreSettings(source=sys.argv[1]))
except JevGraphError as error:
    print(error.message)"""


def packed(start, repeated):
    """Of 2 GiB, as gzip members end to end."""
    return gzip.compress(start) + gzip.compress(repeated * (MIB // len(repeated))) * 2_048


def with_parts(rows, strings=""):
    changed = {"xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>"}
    changed["xl/sharedStrings.xml"] = f"<sst><si><t>{strings}</t></si></sst>"
    with (
        zipfile.ZipFile(io.BytesIO(workbook([["a"]]))) as old,
        zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for name in {*old.namelist(), *changed}:
            new.writestr(name, changed.get(name) or old.read(name))
    return saved.getvalue()


def repeated_cell(rows, columns, text="a"):
    cell = f'<table:table-cell table:number-columns-repeated="{columns}" office:value-type="string"><text:p>{text}'
    row = f'<table:table-row table:number-rows-repeated="{rows}">'
    return open_document(f"{row}{cell}</text:p></table:table-cell></table:table-row>")


OVERSIZED = {
    **{
        f"line.{suffix}.gz": (lambda: packed(b"", b"a"), "line 1 is over the limit of 16 MiB")
        for suffix in ("csv", "txt", "jsonl", "gml", "edgelist")
    },
    "late-line.csv.gz": (lambda: packed(b"a,b\n" + b"1,2\n" * 500, b"a"), "line 502: a row is over the limit"),
    "row.csv.gz": (lambda: packed(b"a,b\n", b'"aaaaaaa\n",'), "line 2: a row is over the limit"),
    "fields.csv": (lambda: b"a,b\n" + b"," * 8 * MIB, "fields, over the limit of 16,384"),
    "cell.csv": (lambda: b"a,b\n1," + b"a" * 2 * MIB, "a cell, or what follows an unclosed quote, is over the limit"),
    "text.json.gz": (lambda: packed(b'{"nodes": [{"id": "', b"a"), "a record is over the limit"),
    "text.graphml.gz": (lambda: packed(b"<graphml><graph><node><data>", b"a"), "a node or an edge is over the limit"),
    "tag.graphml.gz": (lambda: packed(b'<graphml><graph><node id="', b"a\n"), "a node or an edge is over the limit"),
    "text.nt.gz": (lambda: packed(b'<a:a> <a:b> "', b"a"), "a statement is over the limit"),
    "text.rdf.gz": (lambda: packed(b"<", b"a"), "a statement is over the limit"),
    "book.xlsx.gz": (lambda: packed(b"", b"a"), "the workbook is over the limit"),
    "far.xlsx": (
        lambda: with_parts('<row><c><v>1</v></c></row><row><c r="Z1048576"><v>1</v></c></row>'),
        "A1:Z1048576",
    ),
    "full.xlsx": (lambda: with_parts(f"<row>{'<c><v>1</v></c>' * 100}</row>" * 101_000), "has too many cells"),
    "cell.xlsx": (lambda: with_parts("", "a" * 2 * MIB), "a cell is over the limit of 1 MiB"),
    "shared.xlsx": (
        lambda: with_parts('<row><c t="s"><v>0</v></c></row>' * 5_000, "a" * MIB),
        "text is over the limit",
    ),
    "far.ods": (lambda: repeated_cell(1_000_000, 1_000), "over the limit of 10,000,000"),
    "text.ods": (lambda: repeated_cell(1_000, 1_000, "a" * 9_999), "text is over the limit"),
}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize("name", OVERSIZED)
def test_what_is_too_large_is_refused(tmp_path, monkeypatch, name):
    make, said = OVERSIZED[name]
    (path := tmp_path / name).write_bytes(make())
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    ran = subprocess.run([sys.executable, "-c", CAPPED, path], capture_output=True, text=True, timeout=60)
    assert said in ran.stdout, ran.stderr[-2_000:]
