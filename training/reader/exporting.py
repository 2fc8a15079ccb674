"""Writes a trained network as the folder that the reader opens."""

from pathlib import Path

import torch
from torch import Tensor
from torch.export import Dim

from explorer_service.reading.weights import CHOOSER, ENCODER, PROBE, Manifest
from training.reader.desk import shared_encoder
from training.reader.lessons import Lesson
from training.reader.network import Encoded, OneChoice
from training.reader.teaching import Pupil

_PROBE_LENGTH = 16


def export(pupil: Pupil, lesson: Lesson, folder: Path) -> None:
    """`lesson` only shows the shapes. The folder has no ranking yet."""
    folder.mkdir(parents=True, exist_ok=True)
    batch, any_size = pupil.eval().batch([lesson]), Dim.DYNAMIC
    inputs = batch.inputs
    along: dict[str, tuple[int, ...]] = dict.fromkeys(inputs, (1,)) | {"pairs": (1, 2), "pools": (1, 2)}

    def write(
        module: torch.nn.Module, given: dict[str, Tensor], shapes: object, outputs: tuple[str, ...], name: str
    ) -> None:
        program = torch.onnx.export(
            module.eval(),
            tuple(given.values()),
            input_names=list(given),
            output_names=outputs,
            dynamic_shapes=shapes,
            opset_version=18,
            verbose=False,
        )
        assert program
        # These hold the paths of the source files.
        for node in program.model.graph.all_nodes():
            node.metadata_props.clear()
        program.model.graph.metadata_props.clear()
        program.save(folder / name, external_data=False)

    write(pupil.encoder, inputs, [dict.fromkeys(along[name], any_size) for name in inputs], Encoded._fields, ENCODER)
    with torch.no_grad():
        encoded = pupil.encoder(**inputs)._asdict()
    del encoded["lack"]
    steps, hints = batch.steps[0, :, :4].contiguous(), batch.hints[0]
    own = {"steps": steps, "hints": hints, "memory": torch.zeros(len(steps), OneChoice.MEMORY)}
    along = dict.fromkeys(encoded, (1,)) | {"looked_at": (3,), "alignment": (1, 2)}
    shapes = [
        {0: any_size},
        {0: any_size, 1: any_size},
        {0: any_size},
        tuple(dict.fromkeys(along[name], any_size) for name in encoded),
    ]
    given = own | {name: part.contiguous() for name, part in encoded.items()}
    write(OneChoice(pupil.decoder), given, shapes, ("scores", "remembered", "state", "attention"), CHOOSER)
    encoder = shared_encoder()
    probe = [round(value, 4) for value in encoder.embed(PROBE)[:_PROBE_LENGTH].tolist()]
    Manifest(encoder=encoder.name, probe=probe, memory=OneChoice.MEMORY, vocabulary=list(pupil.vocabulary)).write(
        folder
    )
