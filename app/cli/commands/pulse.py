"""Measure the heart rate in a take, a video, a table of skin colours, or a DDPM or UBFC-rPPG folder.

Writes one row a second. Where the input has a contact pulse, prints the error against it.
"""

import argparse
from dataclasses import asdict
from pathlib import Path

from pulsebooth.app.cli.arguments import add_json, positive, prepare_out


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, help="a take, a video, a CSV of t_s,r,g,b, or a dataset folder")
    parser.add_argument("--out", type=Path, required=True, metavar="CSV", help="gets t_s,hr_bpm,quality")
    parser.add_argument(
        "--method",
        default="default",
        metavar="M",
        help="default, or the paper's pos, chrom, poh10, poh11 or cnn",
    )
    parser.add_argument(
        "--weights", type=Path, metavar="FILE", help="for cnn (default: in the models folder)"
    )
    parser.add_argument("--window", type=positive, default=30.0, metavar="SECONDS", help="default: 30")
    parser.add_argument("--live", action="store_true", help="use only the past, as the dashboard does")
    parser.add_argument("--stream", help="a take's camera (default: the first colour one)")
    parser.add_argument("--force", action="store_true", help="replace the output if it exists")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from pulsebooth.app.cli.output import print_json, progress_bar
    from pulsebooth.pipeline.core.errors import UsageError
    from pulsebooth.pipeline.derive.pulse.measuring import measure, write_rates
    from pulsebooth.pipeline.derive.pulse.summary import describe_summary, summarise

    if args.weights and args.method != "cnn":
        raise UsageError("--weights is for the trained network. Add --method cnn.")
    if args.live and args.method == "cnn":
        raise UsageError("The cnn method reads later frames too, so it cannot run --live.")
    prepare_out(args.out, args.input, force=args.force)
    network = None
    if args.method == "cnn":
        from pulsebooth.pipeline.learn.pulse import CnnMethod

        network = CnnMethod(args.weights)
    with progress_bar("Measuring") as progress:
        measurements = measure(
            args.input,
            args.method,
            args.window,
            progress,
            stream=args.stream,
            live=args.live,
            network=network,
        )
    args.out.parent.mkdir(parents=True, exist_ok=True)
    write_rates(args.out, measurements)
    summary = summarise(measurements)
    if args.json:
        print_json({"ok": True, "method": args.method, **asdict(summary)})
    else:
        print(describe_summary(summary, args.window, args.live))
    return 0
