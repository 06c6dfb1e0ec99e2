"""Trains the parser and writes its weights into the package: python -m mea.parser.training"""

import argparse
import math
import zlib
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import torch

from mea.parser import weights
from mea.parser.encoder import Base
from mea.parser.linker import Linker
from mea.parser.tagger import Tagger
from mea.parser.training import calibration, linking, tagging
from mea.parser.training.corpus import read_model
from mea.parser.training.examples import add_examples
from mea.parser.training.optimising import fit
from mea.parser.training.replaying import add_contexts

_STEPS = 1600
_GOING_ON = 0.4  # of the learning rates, so that a short run forgets little
_LINKER_SHARE = 0.15  # of the tagger's steps
_STRESS = 8


def train(
    questions: Path,
    out: Path,
    steps: int = _STEPS,
    start: Path | None = None,
    linker_steps: int | None = None,
    stress: Collection[str] = (),
) -> str:
    """Goes on from the weights in `start`. Returns a line on how it does on the held-out models."""
    models = [read_model(file) for file in sorted(questions.glob("*.txt"))]
    held = [read_model(file) for file in sorted(questions.glob("held-out/*.txt"))]
    for model in models:
        add_contexts(model)
    add_examples(models)
    models += [model for model in models if model.batch in stress] * (_STRESS - 1)
    names = sorted({name for model in models for line in model.lines for name in line.operations})
    base = Base(weights.base_folder())
    linker_steps = math.ceil(_LINKER_SHARE * steps) if linker_steps is None else linker_steps
    with torch.random.fork_rng():
        torch.manual_seed(0)
        tagger, linker = Tagger(base, names), Linker(base)
        if start:
            _inherit(start, tagger, linker)
        # Going on from other weights then draws other lines and variations.
        seed = zlib.crc32(start.read_bytes()) if start else 0
        pace = _GOING_ON if start else 1.0
        fit(linker, linking.losses(linker, models, linker_steps, seed), linker_steps, pace)
        fit(tagger, tagging.losses(tagger, models, steps, seed), steps, pace)
    trained = weights.Weights(tagger, linker, 1.0, base.checksum)
    weights.save(trained, out)  # so that a failure below loses nothing
    trials = list(calibration.trials(trained, held))
    threshold = calibration.threshold(trials)
    weights.save(replace(trained, threshold=threshold), out)
    right = sum(trial.is_right for trial in trials) / len(trials)
    return (
        f"Its likeliest reading is right for {right:.1%} of {len(trials):,} held-out messages. "
        f"It will ask back below a confidence of {threshold:.2f}."
    )


def _inherit(file: Path, tagger: Tagger, linker: Linker) -> None:
    """A label that the file lacks, such as a new operation, keeps its random weights."""
    about, stored = weights.read(file)
    both, rows = torch.nn.ModuleDict({"tagger": tagger, "linker": linker}), tagger.rows()
    for name, tensor in both.state_dict().items():
        if (layer := name.split(".")[1]) in rows:
            earlier = dict(zip(about["rows"][layer], stored[name], strict=True))
            for label, row in zip(rows[layer], tensor, strict=True):
                row.copy_(earlier.get(label, row))
        else:
            tensor.copy_(stored[name])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=Path, default=Path("questions"))
    parser.add_argument("--out", type=Path, default=weights.SHIPPED)
    parser.add_argument("--steps", type=int, default=_STEPS, help="of the tagger")
    parser.add_argument("--linker-steps", type=int)
    parser.add_argument("--stress", nargs="+", default=(), help="batches to draw more often")
    parser.add_argument("--start", type=Path, default=weights.SHIPPED, help="weights to go on from")
    parser.add_argument("--afresh", dest="start", action="store_const", const=None)
    print(train(**vars(parser.parse_args())))
