"""Run the optional face models on a take or a video: head pose, gaze, action units and emotion.

Writes one row for each frame. The models are files in the models folder, where `analyse` finds them too.
"""

import argparse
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
    from pulsebooth.pipeline.derive.face.footage import open_footage
    from pulsebooth.pipeline.derive.features.learned import add_learned
    from pulsebooth.pipeline.derive.features.store import Features
    from pulsebooth.pipeline.signals.learned import catalog
    from pulsebooth.pipeline.signals.models import models_folder

    prepare_out(args.out, args.input, force=args.force)
    models = [catalog.load(name) for name in dict.fromkeys(args.model or catalog.installed())]
    if not models:
        files = ", ".join(file for file, _ in catalog.FACE_MODELS.values())
        raise PulseboothError(f"{models_folder()} holds no optional face model. Put in one of: {files}.")
    with progress_bar("Following the face") as progress:
        footage = open_footage(args.input, progress)
    features = Features(footage.track.t_s)
    with progress_bar("Running the models") as progress:
        add_learned(features, footage, models, progress)
    args.out.parent.mkdir(parents=True, exist_ok=True)
    columns = [values.round(4).tolist() for values in (features.t_s, *features.series.values())]
    write_csv(args.out, ["t_s", *features.series], zip(*columns, strict=True))
    if args.json:
        print_json({"ok": True, "frames": len(features.t_s), "made_by": features.made_by})
    else:
        print(f"{len(features.t_s)} frames" + ("." if len(footage.track.mesh) else ", none with a face."))
        for model in models:
            print(f"{model.made_by}: {', '.join(model.columns)}")
    return 0
