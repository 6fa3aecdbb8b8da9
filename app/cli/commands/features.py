"""Run the optional face models on a take or a video: head pose, gaze, action units and emotion.

Writes one row for each frame. The models are files in the models folder, where `analyse` finds them too.
"""

import argparse
import math
from itertools import groupby
from pathlib import Path

from pulsebooth.app.cli.arguments import add_json, prepare_out


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, help="a take or a video")
    add("--out", type=Path, required=True, metavar="CSV", help="gets t_s and the models' columns")
    add(
        "--model",
        action="append",
        choices=["6drepnet", "l2cs", "heatmap", "emotiefflib", "svr"],
        help="repeatable (default: all that are in the models folder)",
    )
    add("--force", action="store_true", help="replace the output if it exists")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from pulsebooth.app.cli.output import print_json, progress_bar
    from pulsebooth.pipeline.core.errors import PulseboothError
    from pulsebooth.pipeline.core.sheets import write_csv
    from pulsebooth.pipeline.derive.features.sampled import model_features
    from pulsebooth.pipeline.signals.learned import catalog
    from pulsebooth.pipeline.signals.models import models_folder

    prepare_out(args.out, args.input, force=args.force)
    if not (names := [*dict.fromkeys(args.model or catalog.installed())]):
        files = ", ".join(file for file, _ in catalog.FACE_MODELS.values())
        raise PulseboothError(f"{models_folder()} holds no optional face model. Put in one of: {files}.")
    with progress_bar("Running the models") as progress:
        features = model_features(args.input, names, progress)
    args.out.parent.mkdir(parents=True, exist_ok=True)
    columns = [values.round(4).tolist() for values in (features.t_s, *features.series.values())]
    write_csv(args.out, ["t_s", *features.series], zip(*columns, strict=True))
    if args.json:
        print_json({"ok": True, "frames": len(features.t_s), "made_by": features.made_by})
    else:
        seen = any(map(math.isfinite, columns[1]))
        print(f"{len(features.t_s)} frames" + ("." if seen else ", none with a face."))
        for made_by, made in groupby(features.made_by, features.made_by.get):
            print(f"{made_by}: {', '.join(made)}")
    return 0
