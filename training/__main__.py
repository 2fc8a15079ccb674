"""python -m training DATA WORK: trains the reader. Run it again to go on from where it stopped."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from explorer_service.answering.judge import Judge
from explorer_service.reading.linking.vocabulary import PIECES, Vocabulary
from explorer_service.reading.model.weights import SHIPPED, Manifest
from training.stages import base, calibrate, evaluate, examine, export, prepare, train
from training.stages.train import Regime

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def main(
    data: Annotated[Path, Argument(exists=True, file_okay=False, help="The public data. See training/README.md.")],
    work: Annotated[Path, Argument(help="The folder for checkpoints. The weights are written to weights/ in it.")],
    encoder: Annotated[str, Option(help="The pretrained encoder: a name on Hugging Face, or a folder.")] = ENCODER,
    start: Annotated[Path | None, Option(exists=True, help="Go on from these weights, of that encoder.")] = None,
    rate: Annotated[float, Option(min=0, max=1, help="With --start, the share of the full learning rates.")] = 0.6,
    epochs: Annotated[float, Option(min=0)] = Regime.epochs,
    minutes: Annotated[float | None, Option(min=0, help="Train for no longer than this.")] = None,
    worlds: Annotated[float, Option(min=0, max=1, help="The share of the written worlds to train on.")] = Regime.worlds,
    rowless: Annotated[float, Option(min=0, max=1, help="The share of the public sets with no rows.")] = 1.0,
    rewordings: Annotated[int, Option(min=0, help="Times to show a comparison in other words.")] = Regime.rewordings,
    only: Annotated[str, Option(help="Use only the parts of the data whose names start so: A,B.")] = "",
    chinese: Annotated[bool, Option(help="Add Chinese words to an English encoder's vocabulary.")] = True,
    examined: Annotated[int, Option(min=1, help="Questions for the judge, for each unit of a source's weight.")] = 180,
    workers: Annotated[int, Option(min=1)] = Regime.workers,
    same_judge: Annotated[bool, Option("--same-judge", help="Keep the judge of --start.")] = False,
    ship: Annotated[bool, Option("--ship", help="Replace the shipped weights.")] = False,
) -> None:
    """Trains the reader. Run it again to go on from where it stopped."""
    work, pretrained = work.absolute(), base.fetch(encoder)
    regime = Regime(epochs, minutes, worlds=worlds, workers=workers, rewordings=rewordings)
    regime = regime.continuing(rate) if start else regime
    weights = work / "weights"
    if start and not (weights / PIECES).exists():
        shutil.copytree(start, weights)
    elif not (weights / PIECES).exists():
        base.write_vocabulary(pretrained, weights, chinese)
    prepare.prepare(data.absolute(), work / "courses", weights, workers, only, rowless)
    courses = prepare.read_courses(work / "courses")
    examples = train.train(courses, pretrained, work, regime, start)
    examples += Manifest.read(start).settings["examples"] if start else 0
    network = train.load(pretrained, work)
    forms = train.held_back_figures(courses, network, Vocabulary(weights))
    manifest = export.export(network, courses, weights)
    manifest.settings = {
        "encoder": encoder,
        **asdict(regime),
        "rowless": rowless,
        "examples": examples,
        "shown": train.SHOWN,
    }
    manifest.data = prepare.census(courses)
    manifest.write(weights)
    heats = examine.examine(courses, weights, work / f"heats-{manifest.network}", workers, examined)
    manifest.judge = Manifest.read(start).judge if start and same_judge else calibrate.calibrate(heats)
    manifest.scores = evaluate.evaluate(Judge(manifest.judge), heats) | {"forms": forms}
    manifest.write(weights)
    print(json.dumps(manifest.scores, indent=1))
    if ship:
        shutil.copytree(weights, SHIPPED, dirs_exist_ok=True)


if __name__ == "__main__":
    typer.run(main)
