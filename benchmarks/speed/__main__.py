"""Time Pulsebooth and its peers in one run, on the same noisy frames, and print the ratios.

Linux only. The window's parts need a display: run under `xvfb-run -s "-screen 0 1920x1080x24"`.
The `station` part needs 12 GB a minute in the folder, until it ends.
"""

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks.speed import commands, features, recording, station
from pulsebooth.pipeline.signals.models import models_folder


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument(
        "parts", nargs="*", help="recording, station, start, commands, features (default: all)"
    )
    parser.add_argument("--seconds", type=float, default=60, help="of the `recording` part")
    parser.add_argument("--minutes", type=float, default=3, help="of the `station` part")
    parser.add_argument("--folder", type=Path, help="where takes go (default: the temporary folder)")
    args = parser.parse_args()
    os.environ.setdefault("PULSEBOOTH_MODELS", str(models_folder()))
    parts = {
        "recording": lambda folder: recording.report(folder, args.seconds),
        "station": lambda folder: station.report(folder, 60 * args.minutes),
        "start": station.report_start,
        "commands": commands.report,
        "features": features.report,
    }
    for name in args.parts or parts:
        with tempfile.TemporaryDirectory(prefix="pulsebooth-speed-", dir=args.folder) as folder:
            os.environ["PULSEBOOTH_HOME"] = str(Path(folder, "home"))
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
