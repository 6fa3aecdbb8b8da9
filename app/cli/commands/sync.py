"""Align a take's streams and report each one's error, or find the beacon in any video.

For a video, the middle of the exposure at video time t is pattern time (phase_s + rate * t) mod 81.
"""

import argparse
from pathlib import Path

from pulsebooth.app.cli.arguments import add_json, prepare_out
from pulsebooth.pipeline.core.errors import PulseboothError, UsageError


def camera_box(text: str) -> tuple[str, tuple[int, int, int, int] | None]:
    name, _, place = text.partition("=")
    if place == "auto":
        return name, None
    try:
        x, y, width, height = map(int, place.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text} is not like rgb=1700,60,40,40 or rgb=auto") from None
    return name, (x, y, width, height)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="TAKE|VIDEO")
    parser.add_argument(
        "--box",
        type=camera_box,
        action="append",
        default=[],
        metavar="CAMERA=X,Y,W,H",
        help="where the beacon is in a take's camera, in pixels; it is kept until CAMERA=auto",
    )
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help="draw a take's residuals (.png, .svg or .pdf)"
    )
    parser.add_argument("--force", action="store_true", help="replace the plot if it exists")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    if not args.input.exists():
        raise PulseboothError(f"There is no take or video at {args.input}. Check the path.")
    if args.input.is_dir():
        _take(args)
    elif args.box or args.plot:
        raise UsageError("--box and --plot are for takes. Leave them out for a video.")
    else:
        _video(args)
    return 0


def _take(args: argparse.Namespace) -> None:
    from pulsebooth.app.cli.output import print_json, progress_bar
    from pulsebooth.pipeline.derive.alignment.take import REPORT_HEADER, align_take, report_rows

    if args.plot:
        if args.plot.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise UsageError(f"{args.plot} is no kind of picture that --plot draws. Use .png, .svg or .pdf.")
        prepare_out(args.plot, args.input, force=args.force)
    with progress_bar("Aligning") as progress:
        alignment = align_take(args.input, progress, dict(args.box))
    if args.plot:
        from pulsebooth.pipeline.derive.alignment.plot import residual_figure

        residual_figure(alignment).savefig(args.plot, dpi=150)
    if args.json:
        streams = {
            name: s.model_dump(exclude={"pieces", "residuals"}) for name, s in alignment.streams.items()
        }
        print_json({"ok": True, "error_ms": alignment.error_ms, "streams": streams})
        return
    rows = [REPORT_HEADER, *report_rows(alignment)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())


def _video(args: argparse.Namespace) -> None:
    from dataclasses import asdict

    from pulsebooth.app.cli.output import print_json, progress_bar
    from pulsebooth.pipeline.derive.alignment.video import align_video

    with progress_bar("Searching") as progress:
        found = align_video(args.input, progress)
    if args.json:
        print_json({"ok": True, **asdict(found)})
    else:
        print(
            f"Pattern time = ({found.phase_s:.5f} + {found.rate:.8f} t) mod 81, within {found.error_ms:g} ms."
        )
        print(
            f"From {found.edges_used} of {found.edges_expected} edges, seen between {found.first_edge_s:.1f} "
            f"and {found.last_edge_s:.1f} s at pixel {found.box[0]},{found.box[1]}."
        )
