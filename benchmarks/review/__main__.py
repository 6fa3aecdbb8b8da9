"""The speed of the review page, and the accuracy of speech detection.

`player` writes 12 GB to the temporary folder, and reads it back mostly from the system's cache.
"""

from pathlib import Path

import numpy as np

from benchmarks.arguments import run_parts
from benchmarks.markdown import print_table
from benchmarks.review.takes import long_interview
from benchmarks.review.window import review
from pulsebooth.pipeline.derive.alignment.take import open_aligned
from pulsebooth.pipeline.derive.voice.turns import take_turns
from pulsebooth.pipeline.recording.finalise import recover
from tests.review.speech import speech_scores


def player(data: Path | None, folder: Path) -> None:
    recover(take := long_interview(folder / "player", 20, {"width": 1920, "height": 1080, "rate_hz": 90}))
    take_turns(open_aligned(take))  # The page would do this in the background, and disturb the seeks.
    open_ms, seeks_ms = review(take)
    rows = [
        ("Open, until every camera shows a frame", open_ms, 2000),
        ("Seek, until every camera and plot is drawn: median of 100", float(np.median(seeks_ms)), 150),
        ("Seek: slowest", max(seeks_ms), 150),
    ]
    print_table("Review of a 20-minute take", ["Step", "ms", "Target"], rows)


def speech(data: Path, folder: Path) -> None:
    conditions = {
        "As recorded": {},
        "35 dB quieter": {"level_db": -35},
        "White noise 10 dB below the speech": {"snr_db": 10},
        "White noise as loud as the speech": {"snr_db": 0},
    }
    rows = ([name, *speech_scores(folder / name, data, **change)] for name, change in conditions.items())
    print_table("Speech detection, % of the marked speech", ["Sound", "Missed", "False alarm"], rows)


run_parts(__doc__, player, speech, need_data=(speech,))
