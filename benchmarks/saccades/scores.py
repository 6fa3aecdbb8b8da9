"""Saccades found in simulated pixels, scored against the true ones, after those of real gaze."""

import numpy as np

from benchmarks.markdown import print_table
from benchmarks.saccades import people
from benchmarks.saccades.matching import match, spans
from benchmarks.saccades.scenes import camera, follow, follow_turning_head, with_small_saccades
from pulsebooth.pipeline.derive.gaze.events import events_in


def scores_by_direction(script, found):
    """F1 of the mainly horizontal saccades, and of the mainly vertical ones."""
    hit, right = match([(s.onset_s, s.offset_s) for s in script], spans(found))
    level = np.array([abs(s.end[0] - s.start[0]) >= abs(s.end[1] - s.start[1]) for s in script])
    found_level = np.abs(np.abs(found["direction_deg"]) - 90) >= 45
    hits = [hit[level], hit[~level]]
    false = [(~right & found_level).sum(), (~right & ~found_level).sum()]
    return [2 * h.sum() / (h.sum() + len(h) + extra) for h, extra in zip(hits, false, strict=True)]


def pixel_rows():
    small = {"width": 640, "height": 360, "rate_hz": 30}
    for name, device, seconds in (
        ("Colour 1080p90", camera(seed=11), 40),
        ("Colour 1080p90, darkest skin", camera(seed=12, skin_tone=1), 40),
        ("Near infrared 1080p90", camera(seed=13, stream="nir"), 40),
        ("Colour 1080p90, every saccade 3 degrees", with_small_saccades(camera(seed=14), 20), 20),
        ("Colour 640x360 at 30 fps", camera(seed=15, **small), 60),
        ("Colour 640x360 at 30 fps, darkest skin", camera(seed=16, skin_tone=1, **small), 60),
    ):
        trace = follow(device, seconds)
        script, blinks = device.scene.saccades(0, seconds), device.scene.blinks(0, seconds)
        events = events_in(trace)
        ours, papers = (scores_by_direction(script, e.saccades) for e in (events, events_in(trace, "ddpm")))
        seen, real = match([(blink.onset_s, blink.offset_s) for blink in blinks], spans(events.blinks))
        yield [name, len(script), *ours, *papers, f"{seen.sum()} of {len(seen)}, {(~real).sum()} false"]


def print_pixel_table():
    header = (
        "Scene",
        "Saccades",
        "F1 horizontal",
        "F1 vertical",
        "`ddpm` horizontal",
        "`ddpm` vertical",
        "Blinks",
    )
    print_table("Saccades from simulated pixels, with head motion and blinks", header, pixel_rows())
    trace = follow_turning_head(camera(seed=17, width=960, height=720), 13)
    ours, papers = (len(events_in(trace, method).saccades) for method in ("adaptive", "ddpm"))
    print(f"\nTen head turns of 20 degrees under steady fixation give {ours} saccades (`ddpm`: {papers}).")


def print_tables(data):
    if data:
        recordings = people.read_recordings(data / "gaze")
        people.print_method_table(recordings)
        people.print_variant_tables(recordings)
    else:
        print("Set PULSEBOOTH_DATA or pass --data to score real gaze.\n")
    print_pixel_table()
