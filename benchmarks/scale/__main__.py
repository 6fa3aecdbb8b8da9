"""Processor time and peak memory at the usual size and at ten times that. Linux only.

The cameras have 64x48 pixels at 90 fps, so that the pictures do not hide what grows. `length` needs 8 GB in
the temporary folder.
"""

import os
import shutil
from functools import partial
from pathlib import Path

from benchmarks.arguments import run_parts
from benchmarks.markdown import print_table
from benchmarks.review.takes import long_interview
from benchmarks.review.window import overview, review
from benchmarks.scale.measuring import measure
from pulsebooth.pipeline.derive.alignment.take import align_take
from pulsebooth.pipeline.derive.answers.marks import session_marks
from pulsebooth.pipeline.derive.answers.table import write_answers
from pulsebooth.pipeline.derive.voice.turns import set_speaker, take_turns
from pulsebooth.pipeline.export.formats import export
from pulsebooth.pipeline.export.release.dataset import release
from pulsebooth.pipeline.export.report import write_report
from pulsebooth.pipeline.interview.progression import fold
from pulsebooth.pipeline.interview.study import Study, find_session
from pulsebooth.pipeline.interview.subjects import Consent
from pulsebooth.pipeline.recording.finalise import recover
from pulsebooth.pipeline.recording.manifest import read_manifest, write_manifest
from pulsebooth.pipeline.recording.take import open_take
from pulsebooth.pipeline.safekeeping.backup import back_up
from pulsebooth.pipeline.signals.models import models_folder
from tests.interview.finished import build_study

TINY = {"width": 64, "height": 48, "rate_hz": 90}


def _compare(what: str, usual: int, folder: Path, tasks) -> None:
    """`tasks(size, folder)` yields each task's name, function and arguments."""
    os.environ["PULSEBOOTH_HOME"] = str(folder / "home")

    def costs(size):
        for name, *call in tasks(size, folder / "work"):
            yield name, *measure(*call)
        shutil.rmtree(folder / "work")

    rows = (
        (name, cpu_s, more_s, more_s / cpu_s, mb, more_mb)
        for (name, cpu_s, mb), (_, more_s, more_mb) in zip([*costs(usual)], costs(10 * usual), strict=True)
    )
    header = ["Task", "CPU s", "At 10x", "Ratio", "Peak MB", "At 10x"]
    print_table(f"{usual} and {10 * usual} {what}", header, rows)


def _with_tables(take: Path, folder: Path):
    study, session = find_session(take)
    yield "Judge the answers", write_answers, study, session.id
    set_speaker(open_take(take), 1, 2, "subject")  # so that nothing has to listen for the turns
    yield "Review: open, and seek 100 times", review, take
    for form in ("csv", "xdf"):
        yield f"Export as {form}", export, take, form, folder / "out"
        shutil.rmtree(folder / "out")


def length(data: Path | None, folder: Path) -> None:
    def tasks(minutes, folder):
        yield "Finish the take", recover, (take := long_interview(folder / "study", minutes, TINY))
        yield "Align it", align_take, take
        yield from _with_tables(take, folder)

    _compare("minutes", 20, folder, tasks)


def media(data: Path | None, folder: Path) -> None:
    """What encodes every frame or listens to all the sound, on shorter takes because that is slow."""

    def tasks(minutes, folder):
        recover(take := long_interview(folder / "study", minutes, TINY))
        align_take(take)
        yield "Find the speaker turns", take_turns, open_take(take)
        for form in ("elan", "ddpm", "video"):
            yield f"Export as {form}", export, take, form, folder / form
        yield "Write the report", write_report, take

    _compare("minutes", 2, folder, tasks)


def questions(data: Path | None, folder: Path) -> None:
    def tasks(count, folder):
        recover(take := long_interview(folder / "study", 20, TINY, count))
        align_take(take)
        yield "Follow the last key press", fold, session_marks(find_session(take)[1])
        yield from _with_tables(take, folder)

    _compare("questions in 20 minutes", 24, folder, tasks)


def subjects(data: Path | None, folder: Path) -> None:
    def tasks(count, folder):
        study = _same_interview_again(folder / "study", count)
        yield "Register one more", Study.register, study, Consent(True)
        yield "Draw the study's overview", overview, study.folder
        yield "Release it", release, study.folder, folder / "release"
        yield "Back it up", partial(back_up, force=True), study.folder, folder / "backup"

    _compare("subjects with a 10 s interview", 30, folder, tasks)


def _same_interview_again(folder: Path, count: int) -> Study:
    study = build_study(folder, 1, streams={"oximeter": {}, "audio": {"channels": 1}})
    (original,) = study.sessions()[0].takes
    take_turns(open_take(original))
    for _ in range(count - 1):
        session = study.register(Consent(True, True))
        with study.new_take(session.id) as take:
            shutil.copytree(original, take, copy_function=os.link)
            write_manifest(take, read_manifest(take).model_copy(update={"session": session.id}))
        study.end_interview(session.id)
    return study


os.environ.setdefault("PULSEBOOTH_MODELS", str(models_folder()))
run_parts(__doc__, length, media, questions, subjects)
