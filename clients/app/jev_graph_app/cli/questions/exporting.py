"""Writes a result's exports for a command."""

import re
from dataclasses import dataclass
from pathlib import Path

import typer

from jev_graph import Result
from jev_graph._shared.client import SUFFIXES
from jev_graph_app.cli.output import note
from service_runtime.language.spelling import unknown


@dataclass(frozen=True)
class Exporter:
    formats: tuple[str, ...] = ()
    folder: Path = Path("out")

    @classmethod
    def parse(cls, formats: str, folder: Path | None) -> "Exporter":
        names = tuple(dict.fromkeys(formats.lower().replace(",", " ").split()))
        for name in names:
            if name not in SUFFIXES:
                raise typer.BadParameter(unknown("format", name, SUFFIXES))
        return cls(names, folder or cls.folder)

    def write(self, result: Result, quiet: bool) -> None:
        # A remote server chose the id.
        stem = re.sub(r"[^\w-]", "_", result.run_id[:64]) or "result"
        for name in self.formats:
            path = self.folder / (stem + SUFFIXES[name])
            result.save(path, name)
            if not quiet:
                note(f"Wrote {path}")
