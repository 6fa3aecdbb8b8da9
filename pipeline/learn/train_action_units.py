"""Training the action-unit estimator on videos whose intensities are known."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.svm import SVR

from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.progress import Progress, silent
from pulsebooth.pipeline.core.sheets import read_sheet
from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.derive.face.footage import video_footage
from pulsebooth.pipeline.signals.learned import action_units
from pulsebooth.pipeline.signals.learned.action_units import FEATURES, MAX_INTENSITY, TEXTURE_FEATURES
from pulsebooth.pipeline.signals.learned.files import write_weights

MEMBERS = 10
FRAMES_A_LEVEL = 200
MIN_FRAMES, MAX_FRAMES = 30, 40_000
MAX_VIDEOS = 2000
TEST_SHARE = 0.3
_UNIT = re.compile(r"au_?(\d\d?)(_r)?")


@dataclass(frozen=True, slots=True)
class Coded:
    video: Path
    subject: str
    table: Path
    frames: Array  # counted from 0
    units: dict[str, Array]  # an intensity for each of `frames`, or NaN


@dataclass(frozen=True, slots=True)
class Agreement:
    frames: int
    mae: float
    r: float
    icc: float  # ICC(3,1)


@dataclass(frozen=True, slots=True)
class UnitsTraining:
    frames: int
    tested_on: str
    units: dict[str, Agreement]
    left_out: list[str]  # units that are never active, or coded in too few frames


def train_action_units(videos: Path, out: Path, seed: int = 0, progress: Progress = silent) -> UnitsTraining:
    """Measures agreement on frames that are held out, then trains on them all and writes `out`."""
    coded = read_list(videos)
    names = sorted({unit for one in coded for unit in one.units})
    parts = []
    for done, one in enumerate(coded):
        progress(done, len(coded) + 1)
        parts.append(_examples(one, names, MAX_FRAMES // len(coded)))
    features, truth = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    subjects = np.repeat([one.subject for one in coded], [len(part[0]) for part in parts])
    random = np.random.default_rng(seed)
    test, tested_on = _held_out(subjects, random)
    agreements, weights = {}, {}
    for done, (name, levels) in enumerate(zip(names, truth.T, strict=True)):
        progress(len(coded) + done / len(names), len(coded) + 1)
        known = np.isfinite(levels)
        if (known & ~test).sum() >= MIN_FRAMES and np.ptp(levels[known & ~test]) > 0:
            trial = fit_ensemble(features, np.where(test, np.nan, levels), random)
            found = action_units.intensities(features[known & test], trial[None])[:, 0]
            agreements[name] = agreement(levels[known & test], found)
            weights[name] = fit_ensemble(features, levels, random)
    if not weights:
        raise PulseboothError(
            f"No action unit varies over at least {MIN_FRAMES} training frames with a face. Add more videos."
        )
    out.parent.mkdir(parents=True, exist_ok=True)
    write_weights(out, action_units.KIND, weights, {"frames": len(features), "seed": seed})
    return UnitsTraining(
        len(features), tested_on, agreements, [name for name in names if name not in weights]
    )


def fit_ensemble(features: Array, levels: Array, random: np.random.Generator) -> Array:
    """Linear SVRs on the frames with a known level, averaged into one row of weights with its offset last.

    Each member draws a limited number of frames of each whole intensity, so neutral ones cannot swamp it.
    """
    by_level = [np.flatnonzero(np.rint(levels) == level) for level in range(MAX_INTENSITY + 1)]
    members = []
    for _ in range(MEMBERS):
        rows = np.concatenate([random.choice(some, min(len(some), FRAMES_A_LEVEL)) for some in by_level])
        chosen = features[rows].astype(float)
        mean, scale = chosen.mean(axis=0), np.empty(FEATURES)
        for part in (slice(TEXTURE_FEATURES), slice(TEXTURE_FEATURES, None)):  # Both get an equal say.
            scale[part] = np.sqrt(chosen[:, part].var(axis=0).sum()) or 1
        scaled = (chosen - mean) / scale
        machine = SVR(kernel="precomputed").fit(scaled @ scaled.T, levels[rows])
        slopes = machine.dual_coef_[0] @ scaled[machine.support_] / scale
        members.append([*slopes, machine.intercept_[0] - slopes @ mean])
    return np.asarray(np.mean(members, axis=0), np.float32)


def agreement(truth: Array, found: Array) -> Agreement:
    mae = float(np.abs(truth - found).mean()) if len(truth) else np.nan
    if len(truth) < 2 or not (np.ptp(truth) and np.ptp(found)):
        return Agreement(len(truth), mae, np.nan, np.nan)
    (first, shared), (_, second) = np.cov(truth, found).tolist()
    return Agreement(len(truth), mae, shared / (first * second) ** 0.5, 2 * shared / (first + second))


def read_list(path: Path) -> list[Coded]:
    """Reads every table of intensities, so that a fault shows before any video is decoded."""
    sheet = read_sheet(path, ["video", "intensities"])
    if not 0 < len(sheet) <= MAX_VIDEOS:
        raise PulseboothError(f"{path} lists {len(sheet):,} videos. List from 1 to {MAX_VIDEOS:,}.")
    coded = []
    for row in range(len(sheet)):
        video, table = (sheet.file(row, column) for column in ("video", "intensities"))
        subject = sheet.text("subject")[row].casefold() if "subject" in sheet.columns else str(video)
        if not subject:
            raise sheet.error(row, "subject", "the cell is empty. Fill it in, or remove the column.")
        coded.append(Coded(video, subject, table, *read_intensities(table)))
    return coded


def read_intensities(path: Path) -> tuple[Array, dict[str, Array]]:
    """Frames counted from 0, and each unit's intensities. The file counts from 1, as OpenFace does."""
    sheet = read_sheet(path, ["frame"], keep=lambda key: key == "success" or bool(_UNIT.fullmatch(key)))
    frames = sheet.numbers("frame")
    if len(faults := np.flatnonzero(~(np.diff(frames, prepend=0) >= 1) | (frames % 1 > 0))):
        raise sheet.error(int(faults[0]), "frame", "frames must be whole numbers that rise, counted from 1.")
    seen = sheet.numbers("success") > 0 if "success" in sheet.columns else True
    units = {}
    for key in sheet.columns:
        if unit := _UNIT.fullmatch(key):
            levels = np.where(seen, sheet.numbers(key), np.nan)
            if len(faults := np.flatnonzero((levels < 0) | (levels > MAX_INTENSITY))):
                raise sheet.error(
                    int(faults[0]), key, "an intensity runs from 0 to 5. Leave unknown ones empty."
                )
            units[f"au{int(unit[1]):02}"] = levels
    if not units or not len(frames):
        raise PulseboothError(f"{path} has no intensities. Give rows with columns such as AU12 or AU12_r.")
    return frames - 1, units


def _examples(coded: Coded, names: list[str], most: int) -> tuple[Array, Array]:
    """The features and the intensities of the coded frames that the mesh saw, thinned evenly to `most`."""
    footage = video_footage(coded.video)
    track = footage.track
    if coded.frames[-1] >= len(track.t_s):
        raise PulseboothError(
            f"{coded.table} reaches frame {coded.frames[-1] + 1:.0f}, but {coded.video} has "
            f"{len(track.t_s)}. List each video with its own intensities."
        )
    _, meshes, entries = np.intersect1d(track.mesh_rows, coded.frames, return_indices=True)
    kept = np.linspace(0, len(meshes) - 1, min(most, len(meshes))).round().astype(int)
    meshes, entries = meshes[kept], entries[kept]
    features = np.empty((len(meshes), FEATURES), np.float32)
    for place, (_, frame) in enumerate(footage.frames(track.mesh_rows[meshes])):
        features[place] = action_units.describe_face(frame, track.mesh[meshes[place]])
    unknown = np.full(len(coded.frames), np.nan)
    return features, np.column_stack([coded.units.get(name, unknown)[entries] for name in names])


def _held_out(subjects: Array, random: np.random.Generator) -> tuple[Array, str]:
    """Whole subjects; with only one, the end of their frames, since neighbouring frames look alike."""
    names = np.unique(subjects)
    if len(names) < 2:
        return np.arange(len(subjects)) >= (1 - TEST_SHARE) * len(subjects), "the last frames of one subject"
    chosen = random.choice(names, round(TEST_SHARE * len(names)), replace=False)
    return np.isin(subjects, chosen), f"{len(chosen)} of {len(names)} subjects"
