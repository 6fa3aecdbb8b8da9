"""Train a model on your own recordings: the 3D-CNN pulse method, or the action-unit estimator."""

import argparse
import sys
from dataclasses import asdict
from pathlib import Path

from pulsebooth.app.cli.arguments import add_json, positive, prepare_out, whole


def add_arguments(parser: argparse.ArgumentParser) -> None:
    models = parser.add_subparsers(title="models", metavar="MODEL", required=True)
    text = "the 3D-CNN for `pulse --method cnn`; after an interruption, the same command goes on"
    cnn = models.add_parser("cnn", help=text, description=f"Train {text}.")
    cnn.set_defaults(train=_cnn)
    cnn.add_argument("source", type=Path, metavar="STUDY", help="a study, or a DDPM or UBFC-rPPG folder")
    cnn.add_argument("--epochs", type=lambda text: whole(1, text), default=50, help="default: 50")
    cnn.add_argument("--learning-rate", type=positive, default=1e-4, metavar="RATE", help="default: 0.0001")
    cnn.add_argument("--device", choices=["cpu", "cuda"], help="default: the GPU if there is one")
    text = "the action-unit estimator for `features` and `analyse`"
    units = models.add_parser("action-units", help=text, description=f"Train {text}.")
    units.set_defaults(train=_action_units)
    units.add_argument("source", type=Path, metavar="LIST", help="a table of video,intensities,subject")
    for model in (cnn, units):
        model.add_argument(
            "--out", type=Path, metavar="FILE", help="default: in the models folder, in use at once"
        )
        model.add_argument("--seed", type=lambda text: whole(0, text), default=0, help="default: 0")
        model.add_argument("--force", action="store_true", help="replace an earlier model or run")
        add_json(model)


def run(args: argparse.Namespace) -> int:
    args.train(args)
    return 0


def _cnn(args: argparse.Namespace) -> None:
    from pulsebooth.pipeline.core.extras import require_extra

    require_extra("torch")
    from pulsebooth.app.cli.output import print_json, progress_bar
    from pulsebooth.pipeline.derive.pulse.summary import describe_score
    from pulsebooth.pipeline.learn.fitting import Settings
    from pulsebooth.pipeline.learn.pulse import default_weights
    from pulsebooth.pipeline.learn.train_pulse import train_pulse

    out = args.out or default_weights()
    prepare_out(out, args.source, force=args.force)
    settings = Settings(args.epochs, args.learning_rate, args.seed, args.device)
    trained = train_pulse(args.source, out, settings, progress_bar, force=args.force)
    for name, why in trained.left_out.items():
        print(f"pulsebooth: {name} is left out. {why}", file=sys.stderr)
    if args.json:
        print_json({"ok": True, "model": out, **asdict(trained)})
        return
    print(f"Subjects: {', '.join(f'{count} {split}' for split, count in trained.subjects.items())}")
    if trained.resumed_after:
        print(f"Went on from epoch {trained.resumed_after}.")
    print(
        f"Kept epoch {trained.best_epoch} of {len(trained.losses)}, whose wave correlates at "
        f"{-min(trained.losses):.2f} with the validation subjects' finger pulse."
    )
    print(
        f"Test subjects: {describe_score(trained.test) if trained.test else 'none, so the error is unknown.'}"
    )
    print(f"Model: {out}")


def _action_units(args: argparse.Namespace) -> None:
    from pulsebooth.pipeline.core.extras import require_extra

    require_extra("sklearn")
    from pulsebooth.app.cli.output import print_json, progress_bar
    from pulsebooth.pipeline.learn.train_action_units import train_action_units
    from pulsebooth.pipeline.signals.learned.catalog import model_file

    out = args.out or model_file("svr")
    prepare_out(out, args.source, force=args.force)
    with progress_bar("Training") as progress:
        trained = train_action_units(args.source, out, args.seed, progress)
    if args.json:
        print_json({"ok": True, "model": out, **asdict(trained)})
        return
    print(
        f"{trained.frames} frames. Held out for this table: {trained.tested_on}.\nUnit     MAE      r    ICC"
    )
    for unit, found in trained.units.items():
        cells = (f"{value:.2f}" if value == value else "-" for value in (found.mae, found.r, found.icc))
        print(f"{unit.upper():<5}" + "".join(f"{cell:>7}" for cell in cells))
    if trained.left_out:
        print(f"Left out as never active, or coded in too few frames: {', '.join(trained.left_out).upper()}")
    print(f"Model: {out}")
