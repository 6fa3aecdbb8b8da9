"""Open the workstation (the same as giving no command)."""

import argparse
from pathlib import Path

from pulsebooth.app.cli.arguments import add_lsl, add_rig


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_rig(parser, required=False)
    add_lsl(parser)


def run(args: argparse.Namespace) -> int:
    from pulsebooth.app.engine.window_child import early_window

    with early_window() as window:
        from pulsebooth.app.engine.engine import Engine
        from pulsebooth.app.engine.memory import Memory
        from pulsebooth.app.engine.workstation import show_window
        from pulsebooth.pipeline.core.errors import PulseboothError

        memory = Memory()
        with Engine(memory=memory, lsl=args.lsl) as engine:
            if args.rig:
                engine.load_rig(args.rig)
            elif last_rig := memory.recall("rig"):
                try:
                    engine.load_rig(last_rig)
                except PulseboothError as error:
                    engine.tell(str(error))
            if last_study := memory.recall("study"):
                try:
                    engine.open_study(Path(last_study))
                except PulseboothError as error:
                    engine.tell(str(error))
            show_window(engine, window)
    return 0
