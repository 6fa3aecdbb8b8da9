"""Find the saccades in a take, a video or a table of gaze.

Writes one row for each saccade, and prints the saccade rate, the blink rate and, for a take with a
radiometric thermal camera, the face's temperature.
"""

import argparse
import math
from pathlib import Path

from pulsebooth.app.cli.arguments import add_json, prepare_out

_COLUMNS = {"onset_s": 4, "offset_s": 4, "amplitude_deg": 2, "peak_deg_s": 1}  # with their decimals


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input", type=Path, help="a take, a video, an OpenFace CSV, or a CSV of t_s,yaw_deg,pitch_deg"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="CSV", help="the table to write")
    parser.add_argument(
        "--method",
        choices=("adaptive", "ddpm"),
        default="adaptive",
        help="adaptive (the default) follows the noise and the frame rate; ddpm is the paper's fixed rule",
    )
    parser.add_argument("--force", action="store_true", help="replace CSV if it exists")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    import numpy as np

    from pulsebooth.app.cli.output import print_json, progress_bar
    from pulsebooth.pipeline.core.sheets import write_csv
    from pulsebooth.pipeline.derive.face.temperature import face_temperature
    from pulsebooth.pipeline.derive.gaze.events import eye_events
    from pulsebooth.pipeline.recording.take import open_take

    prepare_out(args.out, args.input, force=args.force)
    take = open_take(args.input) if args.input.is_dir() else None
    with progress_bar("Following the eyes") as progress:
        events = eye_events(take or args.input, args.method, progress)
    columns = [
        events.saccades[name].astype(float).round(places).tolist() for name, places in _COLUMNS.items()
    ]
    args.out.parent.mkdir(parents=True, exist_ok=True)
    write_csv(args.out, list(_COLUMNS), zip(*columns, strict=True))

    _, celsius = (face_temperature(take) if take else None) or (None, np.empty(0))
    celsius = celsius[np.isfinite(celsius)]
    summary = {
        "saccades": len(events.saccades),
        "valid_s": events.valid_s,
        "saccades_per_s": events.saccade_rate_per_s(),
        "blinks_per_min": events.blink_rate_per_min(),
        "face_celsius": float(np.median(celsius)) if len(celsius) else math.nan,
    }
    if args.json:
        print_json({"ok": True, **summary})
        return 0
    print(f"Wrote {summary['saccades']} saccades to {args.out}.")
    if not events.valid_s:
        print("No gaze could be measured, so the saccade rate is unknown. Check that open eyes are in view.")
    for key, line in (
        ("saccades_per_s", f"Saccade rate: {{:.2f}} a second, over {events.valid_s:.1f} s of valid gaze"),
        ("blinks_per_min", "Blink rate: {:.1f} a minute"),
        ("face_celsius", "Face temperature: {:.1f} C (median)"),
    ):
        if math.isfinite(summary[key]):
            print(line.format(summary[key]))
    return 0
