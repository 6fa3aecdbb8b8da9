"""One subject's folder in the layout of the DDPM dataset (Speth et al., arXiv:2106.06583)."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.export.lossless import avi, slots, true_rate
from pulsebooth.pipeline.export.outputs import Outputs, quick
from pulsebooth.pipeline.export.tables import stream_csv
from pulsebooth.pipeline.recording.take import Stream, Take, face_camera

VIDEO = "compressed_RGBVideo.avi"
OXIMETER = "oximeterData.csv"


def ddpm_files(take: Take) -> Outputs:
    """Whichever of the video and the oximeter's table the take can fill."""
    files, start_s = Outputs(), 0.0
    if take.of_kind("camera") and len(camera := face_camera(take)):
        start_s, rate = camera.paged_t_s.at(0), true_rate(camera)
        video_s = ((ticks / float(rate)).round(6) for ticks in slots(camera, start_s, rate))
        files |= {VIDEO: avi(camera), "frames.csv": stream_csv(camera, video_s=video_s)}
    if oximeters := [each for each in take.of_kind("oximeter") if any(map(len, _rows(each, start_s)))]:
        files[OXIMETER] = quick(lambda path: _write_oximeter(path, oximeters[0], start_s))
    return files


def _rows(oximeter: Stream, start_s: float) -> Iterator[Array]:
    """Heart rate, SpO2, waveform and seconds from the first frame, for each sample with a waveform."""
    latest_s = -np.inf
    for records, t_s in zip(oximeter.paged_records.pages(), oximeter.paged_t_s.pages(), strict=True):
        t_s = np.maximum.accumulate(np.maximum(t_s, latest_s))
        latest_s = t_s.max(initial=latest_s)
        rows = np.column_stack([*(records[name] for name in ("hr_bpm", "spo2_pct", "wave")), t_s - start_s])
        yield np.nan_to_num(rows[np.isfinite(rows[:, 2])], nan=-1)


def _write_oximeter(path: Path, oximeter: Stream, start_s: float) -> None:
    pages, rows = _rows(oximeter, start_s), np.empty((0, 4))
    for page in pages:
        if (rows := np.vstack([rows[-1:], page]))[:, 3].max(initial=0) > 1e-6:
            break
    # The authors' loader takes the first row for the time of the first frame, so there must be one at zero.
    first = [*rows[np.abs(rows[:, 3]).argmin(), :2], np.interp(0, rows[:, 3], rows[:, 2]), 0]
    with path.open("w", encoding="utf-8") as file:
        for page in chain([np.vstack([first, rows[rows[:, 3] > 1e-6]])], pages):
            np.savetxt(file, page, "%g,%g,%g,%.6f")
