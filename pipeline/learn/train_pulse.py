"""From a study or a dataset to a trained 3D-CNN, and its error on subjects that it has not seen."""

import shutil
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import xxhash

from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.files import home
from pulsebooth.pipeline.core.locks import hold
from pulsebooth.pipeline.core.progress import Stage, silent_stage
from pulsebooth.pipeline.derive.face.footage import open_footage
from pulsebooth.pipeline.export.release.splits import SPLITS, stratify
from pulsebooth.pipeline.interview.copies import record_copy
from pulsebooth.pipeline.interview.registry import REGISTRY
from pulsebooth.pipeline.interview.study import Study
from pulsebooth.pipeline.learn.examples import Example, prepare
from pulsebooth.pipeline.learn.fitting import Fitting, Settings, choose_device
from pulsebooth.pipeline.learn.network import write_network
from pulsebooth.pipeline.learn.recordings import (
    PulseRecording,
    dataset_recordings,
    included,
    study_recordings,
)
from pulsebooth.pipeline.recording.manifest import MANIFEST
from pulsebooth.pipeline.signals.models import ModelsMissingError
from pulsebooth.pipeline.signals.pulse.evaluation import Score, contact_rates, pooled_score
from pulsebooth.pipeline.signals.pulse.rates import WINDOW_S

MIN_SUBJECTS = 3
FOLDER = "training"
"""Holds the faces and the checkpoint until a run ends. In a study it lies where erasure deletes it."""


@dataclass(frozen=True, slots=True)
class PulseTraining:
    subjects: dict[str, int]  # how many in each split
    resumed_after: int  # epochs
    losses: list[float]  # on the validation subjects, after each epoch
    best_epoch: int  # counted from 1
    test: Score | None  # None with too few subjects to spare any
    left_out: dict[str, str]  # recordings, and why


def train_pulse(
    source: Path,
    out: Path,
    settings: Settings,
    stage: Stage = silent_stage,
    *,
    force: bool = False,
) -> PulseTraining:
    """Goes on from an interrupted run. `force` lets it discard one that had other data or settings."""
    choose_device(settings.device)
    if not source.is_dir():
        raise PulseboothError(f"There is no folder at {source}. Give a study, or a dataset's folder.")
    if (source / MANIFEST).exists():
        raise PulseboothError(f"{source} is one take. Give a study of at least {MIN_SUBJECTS} subjects.")
    study = Study(source) if (source / REGISTRY).exists() else None
    recordings, left_out = study_recordings(study) if study else (dataset_recordings(source), {})
    _check_enough(recordings, left_out)
    name = xxhash.xxh3_64_hexdigest(bytes(source.resolve()))
    folder = study.derived / FOLDER if study else home() / FOLDER / name
    folder.mkdir(parents=True, exist_ok=True)
    refusal = f"Another command is training on {source}. Let it finish, or stop it."
    lock = hold(home() / f"training-{name}.lock", refusal)
    try:
        trained = _train(study, recordings, left_out, folder, out, settings, stage, force)
        shutil.rmtree(folder)
    finally:
        lock.release()
    return trained


def _train(
    study: Study | None,
    recordings: list[PulseRecording],
    left_out: dict[str, str],
    folder: Path,
    out: Path,
    settings: Settings,
    stage: Stage,
    force: bool,
) -> PulseTraining:
    fitting = Fitting(settings, folder / "checkpoint.pt", repr([one.key for one in recordings]))
    if not fitting.resume() and not force:
        raise PulseboothError(
            f"The unfinished run in {folder} had other recordings or settings, or is damaged. Repeat its "
            "command to finish it, or add --force to start again."
        )
    resumed_after = len(fitting.losses)
    prepared = _prepare_all(recordings, folder, left_out, stage)
    _check_enough([recording for recording, _ in prepared], left_out)
    traits = {session.id: session.demographics for session in study.sessions()} if study else {}
    split_of = stratify(
        {recording.subject: traits.get(recording.subject, {}) for recording, _ in prepared}, {}
    )
    training, validation, test = (
        [pair for pair in prepared if split_of[pair[0].subject] == split] for split in SPLITS
    )
    with stage("Training") as progress:
        fitting.run([example for _, example in training], [example for _, example in validation], progress)
    score = pooled_score(
        (fitting.best.rates(example.faces(), example.t_s, WINDOW_S), contact_rates(*recording.contact))
        for recording, example in test
    )
    sessions = sorted(name for name, split in split_of.items() if split != "test") if study else []
    if study and not set(sessions) <= {session.id for session in included(study)}:
        raise PulseboothError("A subject withdrew during the training. Run it again with --force.")
    best_epoch = int(np.argmin(fitting.losses)) + 1
    out.parent.mkdir(parents=True, exist_ok=True)
    notes = {"epoch": best_epoch, "learning_rate": settings.learning_rate, "seed": settings.seed}
    write_network(out, fitting.best, {"sessions": sessions, **notes})
    if study:
        for session in sessions:
            record_copy(study, session, "export", out)  # so that erasing a subject names this model
    counts = Counter(split_of.values())
    subjects = {str(split): counts[split] for split in SPLITS}
    return PulseTraining(
        subjects, resumed_after, fitting.losses, best_epoch, score if test else None, left_out
    )


def _prepare_all(
    recordings: list[PulseRecording], folder: Path, left_out: dict[str, str], stage: Stage
) -> list[tuple[PulseRecording, Example]]:
    """A recording that is of no use goes into `left_out`, and does not hold up the others."""
    prepared = []
    for number, recording in enumerate(recordings, 1):
        with stage(f"Recording {number} of {len(recordings)}") as progress:
            try:
                footage = partial(open_footage, recording.path, progress, eyes=False)
                example = prepare(folder / recording.key, footage, recording.contact, progress)
                prepared.append((recording, example))
            except ModelsMissingError:
                raise
            except PulseboothError as error:
                left_out[recording.name] = str(error)
    return prepared


def _check_enough(recordings: list[PulseRecording], left_out: dict[str, str]) -> None:
    if (count := len({recording.subject for recording in recordings})) < MIN_SUBJECTS:
        example = next((f" For example, {name} is left out. {why}" for name, why in left_out.items()), "")
        raise PulseboothError(
            f"Training needs at least {MIN_SUBJECTS} subjects with a face in colour and a finger pulse, and "
            f"there are {count}. Record more.{example}"
        )
