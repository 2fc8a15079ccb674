"""The file in which a caller keeps the valid stages of its generations."""

import json
from pathlib import Path

from jev_graph._errors import InvalidArgumentError
from jev_graph._shared.files import write_atomically
from jev_graph.workflow._limits import CACHE_BYTES
from jev_graph.workflow._reading import read_bytes
from jev_graph.workflow.v1.service_pb2 import Stage

FORMAT_VERSION = 1
FILE_NAME = ".jev-graph-stages.json"
_MOST_STAGES = 1_000


class StageCache:
    """Keeps the stages that were used last. A damaged file, or one of another version, is an empty cache."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        self.stages: list[Stage] = []
        if self._path.is_file():
            try:
                values = json.loads(read_bytes(self._path, CACHE_BYTES * 8, "BAD_FILE"))
                if values["version"] == FORMAT_VERSION:
                    self._keep([Stage(**stage) for stage in values["stages"]])
            except (ValueError, TypeError, KeyError, RecursionError, InvalidArgumentError):
                pass
        # So that a folder that cannot be written fails before any call is paid for.
        self._write()

    def add(self, stage: Stage) -> None:
        self._keep([stage, *(other for other in self.stages if other.key != stage.key)])
        self._write()

    def _keep(self, newest_first: list[Stage]) -> None:
        self.stages, room = [], CACHE_BYTES
        for stage in newest_first[:_MOST_STAGES]:
            room -= stage.ByteSize()
            if room >= 0:
                self.stages.append(stage)

    def _write(self) -> None:
        stages = [{"key": stage.key, "reply": stage.reply} for stage in self.stages]
        write_atomically(self._path, json.dumps({"version": FORMAT_VERSION, "stages": stages}, ensure_ascii=False))
