"""Open the workstation on a simulated rig and an example study."""

import argparse
from pathlib import Path

from pulsebooth.app.cli.arguments import add_lsl, add_rig


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", type=Path, nargs="?", metavar="VIDEO", help="play this as the RGB camera")
    add_rig(parser, required=False)
    add_lsl(parser)


def run(args: argparse.Namespace) -> int:
    from pulsebooth.app.engine.window_child import early_window

    with early_window() as window:
        from pulsebooth.app.engine.engine import Engine
        from pulsebooth.app.engine.workstation import show_window
        from pulsebooth.app.rig import load_rig
        from pulsebooth.pipeline.core.video import VideoFile
        from pulsebooth.pipeline.interview.example import example_study

        rig = load_rig(args.rig or "sim-small")
        streams = rig.settings()
        if args.video:
            with VideoFile(args.video) as video:
                next(video.frames())
            streams["rgb"] = {"driver": "video", "path": args.video}
        with Engine(demo=True, lsl=args.lsl) as engine:
            engine.load_rig(rig.name, streams)
            engine.open_study(example_study())
            show_window(engine, window)
    return 0
