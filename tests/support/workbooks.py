"""Workbooks with more than values in them, as the bytes of their files."""

import io
import zipfile

import openpyxl

_SPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
)


def workbook(rows, merges=(), formats=(), hidden=(), hidden_sheets=()):
    """Its sheet is called t. `hidden` has columns' letters and rows' numbers."""
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "t"
    for row in rows:
        sheet.append(row)
    for cells in merges:
        sheet.merge_cells(cells)
    for cell, number_format in dict(formats).items():
        sheet[cell].number_format = number_format
    for place in hidden:
        (sheet.row_dimensions if isinstance(place, int) else sheet.column_dimensions)[place].hidden = True
    for state, its_rows in dict(hidden_sheets).items():
        other = book.create_sheet(state)
        other.sheet_state = state
        for row in its_rows:
            other.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def open_document(sheet):
    """`sheet` is the XML within a table called t."""
    table = f'<table:table table:name="t">{sheet}</table:table>'
    body = f"<office:body><office:spreadsheet>{table}</office:spreadsheet></office:body>"
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f"<office:document-content {_SPACES}>{body}</office:document-content>")
    return saved.getvalue()
