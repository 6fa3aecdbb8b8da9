"""The heart rate in a take, a video, a table of skin colours or a dataset, beside any contact pulse."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pulsebooth.pipeline.core.errors import PulseboothError, UsageError
from pulsebooth.pipeline.core.progress import Progress, silent
from pulsebooth.pipeline.core.sheets import SHEET_SUFFIXES, read_sheet, write_csv
from pulsebooth.pipeline.core.video import VideoFile
from pulsebooth.pipeline.derive.face.track import FaceTrack, track_take, track_video
from pulsebooth.pipeline.derive.pulse.datasets import read_dataset
from pulsebooth.pipeline.signals.pulse.evaluation import contact_rates
from pulsebooth.pipeline.signals.pulse.keyframes import without_keyframe_beat
from pulsebooth.pipeline.signals.pulse.methods import check_choice, heart_rate
from pulsebooth.pipeline.signals.pulse.rates import WINDOW_S, Rates
from pulsebooth.pipeline.signals.pulse.sampling import Floats

if TYPE_CHECKING:  # A video or a table has no need of what reads takes, which is slow to import.
    from pulsebooth.pipeline.recording.take import Take

Network = Callable[[Path, str | None, float, Progress], Rates]
"""From a take or a video, the stream and the window to the rates, by reading the pictures themselves."""


@dataclass(frozen=True, slots=True)
class Measurement:
    name: str
    camera: Rates
    contact: Rates | None  # the finger's pulse wave, read as the paper reads it


def take_heart_rate(
    take: Take,
    window_s: float = WINDOW_S,
    progress: Progress = silent,
    *,
    method: str = "default",
    stream: str | None = None,
    live: bool = False,
) -> Rates:
    """The camera's rates on the take's aligned clock. `stream` is by default the first colour camera."""
    track = track_take(take, stream, progress, pulse_only=method == "default")
    return track_heart_rate(track, method, window_s, live=live)


def track_heart_rate(
    track: FaceTrack, method: str = "default", window_s: float = WINDOW_S, *, live: bool = False
) -> Rates:
    """The default weighs the patches itself; the paper's methods take all the skin in the face box."""
    faces = track.faces
    skin = faces["quarter_rgb"] if method == "default" else faces["face_rgb"][:, None]
    if not track.colour:
        skin = skin[..., 1:2]
    return heart_rate(
        track.t_s, skin, method, window_s, live=live, box=faces["box"], room=faces["corner_level"]
    )


def cleared(track: FaceTrack, path: Path, *, live: bool = False) -> FaceTrack:
    """The track of the video at `path`, without the beat of its keyframes in the patches of skin."""
    with VideoFile(path) as video:
        keyframes_s = video.keyframes_s()
    faces = track.faces.copy()
    faces["quarter_rgb"] = without_keyframe_beat(
        track.t_s, faces["quarter_rgb"].astype(float), keyframes_s, live=live
    )
    return replace(track, faces=faces)


def oximeter_wave(take: Take) -> tuple[Floats, Floats] | None:
    """The first oximeter's times and pulse wave, or None if the take has no oximeter."""
    oximeters = take.of_kind("oximeter")
    return (oximeters[0].t_s, oximeters[0].records["wave"].astype(float)) if oximeters else None


def oximeter_heart_rate(take: Take, window_s: float = WINDOW_S) -> Rates | None:
    contact = oximeter_wave(take)
    return contact_rates(*contact, window_s) if contact else None


def measure(
    source: Path,
    method: str = "default",
    window_s: float = WINDOW_S,
    progress: Progress = silent,
    *,
    stream: str | None = None,
    live: bool = False,
    network: Network | None = None,
) -> list[Measurement]:
    """One measurement for a take, a video or a table, and one for each subject of a dataset.

    A `network`, which reads the pictures themselves, takes the place of `method`.
    """
    check_choice("default" if network else method, window_s)
    if not source.exists():
        raise PulseboothError(f"There is nothing at {source}. Check the path.")
    if source.is_dir() and (take := _take_at(source)):
        if network:
            camera = network(source, stream, window_s, progress)
        else:
            camera = take_heart_rate(take, window_s, progress, method=method, stream=stream, live=live)
        return [Measurement(source.name, camera, oximeter_heart_rate(take, window_s))]
    if stream:
        raise UsageError(f"{source} is not a take, so it has no streams. Leave --stream out.")
    if source.is_file() and source.suffix.lower() in SHEET_SUFFIXES:
        if network:
            raise UsageError(f"The {method} method needs pictures, not a table. Give a take or a video.")
        return [_from_table(source, method, window_s, live)]

    def from_video(path: Path, report: Progress) -> Rates:
        if network:
            return network(path, None, window_s, report)
        track = track_video(path, report, eyes=False, whole_face=method != "default")
        return track_heart_rate(cleared(track, path, live=live), method, window_s, live=live)

    if source.is_file():
        return [Measurement(source.name, from_video(source, progress), None)]
    subjects, measurements = read_dataset(source), list[Measurement]()

    def overall(done: float, total: float | None) -> None:
        progress(len(measurements) + (done / total if total else 0), len(subjects))

    for subject in subjects:
        contact = contact_rates(subject.contact_t_s, subject.contact_wave, window_s)
        measurements.append(Measurement(subject.name, from_video(subject.video, overall), contact))
    return measurements


def _take_at(folder: Path) -> Take | None:
    from pulsebooth.pipeline.recording.manifest import MANIFEST
    from pulsebooth.pipeline.recording.take import open_take

    return open_take(folder) if (folder / MANIFEST).is_file() else None


def _from_table(path: Path, method: str, window_s: float, live: bool) -> Measurement:
    sheet = read_sheet(path, ("t_s", "r", "g", "b"), ("t_s", "nir"), keep=lambda column: column == "ppg")
    t_s = sheet.numbers("t_s")
    timed = np.flatnonzero(np.isfinite(t_s))
    if len(timed) < 2:
        raise PulseboothError(f"{path} has under two rows with a time. Give one row for each frame.")
    # A clock that starts again means two recordings, and sorting would shuffle them together.
    if len(back := np.flatnonzero(np.diff(t_s[timed]) < -1)):
        fault = "the time steps back. Sort the rows by time, and give each recording a file of its own."
        raise sheet.error(int(timed[back[0] + 1]), "t_s", fault)
    channels = [name for name in ("r", "g", "b", "nir") if name in sheet.columns]
    skin = np.column_stack([sheet.numbers(name) for name in channels])
    if (empty := np.isnan(skin).all(axis=0)).any() and not empty.all():
        raise PulseboothError(
            f"{path}: column {channels[empty.argmax()]} is empty. Give r, g and b, or one column named nir."
        )
    if len(below := np.flatnonzero((skin < 0).any(axis=1))) > len(skin) / 10:
        fault = "a colour is negative. Give the camera's own mean values, not filtered or standardised ones."
        raise PulseboothError(f"{path}, row {sheet.rows[below[0]]}: {fault}")
    camera = heart_rate(t_s, skin, method, window_s, live=live)
    contact = contact_rates(t_s, sheet.numbers("ppg"), window_s) if "ppg" in sheet.columns else None
    return Measurement(path.name, camera, contact)


def write_rates(path: Path, measurements: list[Measurement]) -> None:
    """`t_s,hr_bpm,quality`, then `shown_s`, `contact_bpm` and `recording` where they apply."""
    header, rows = ["t_s", "hr_bpm", "quality"], list[tuple[object, ...]]()
    for one in measurements:
        rates = one.camera
        columns = {
            "t_s": rates.t_s.round(3),
            "hr_bpm": rates.hr_bpm.round(2),
            "quality": rates.quality.round(3),
        }
        if rates.shown_s is not None:
            columns["shown_s"] = rates.shown_s.round(3)
        if one.contact is not None:
            columns["contact_bpm"] = one.contact.at(rates.t_s).round(2)
        if len(measurements) > 1:
            columns["recording"] = np.full(len(rates.t_s), one.name)
        header = list(columns)
        rows += zip(*(column.tolist() for column in columns.values()), strict=True)
    write_csv(path, header, rows)
