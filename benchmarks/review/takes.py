"""A long interview for timing: one really encoded segment for each camera, linked again and again."""

import os
from pathlib import Path

import numpy as np

from pulsebooth.drivers.sim import Options, make_device
from pulsebooth.pipeline.interview.protocol import load_protocol
from pulsebooth.pipeline.interview.questions import Question
from pulsebooth.pipeline.interview.study import Study
from pulsebooth.pipeline.interview.subjects import Consent
from pulsebooth.pipeline.recording import index
from pulsebooth.pipeline.recording.journal import append_event
from pulsebooth.pipeline.recording.unfinished import forget
from pulsebooth.pipeline.recording.writers import SEGMENT_S
from pulsebooth.pipeline.signals.face.tracker import FaceTracker
from pulsebooth.pipeline.signals.live_streams import live_specs
from tests.interview.finished import mark_events
from tests.recording.takes import START_NS, even_stamps, write_take

_DISTINCT_FRAMES = 45
_SOUND_LOOP_S = 20


def long_interview(folder: Path, minutes: int, camera: dict[str, int], questions: int = 24) -> Path:
    """A take that has stopped and is yet to be finished, with every stream and live result at its rate."""
    asked = [Question(f"q{number}", "", f"Question {number}?") for number in range(questions)]
    study = Study.create(
        folder, load_protocol("ddpm").model_copy(update={"questions": (*asked,), "asked": None})
    )
    session = study.register(Consent(True, True), {})
    duration_s, loops = 60 * minutes, _loops(camera)
    first = {}
    for name, (spec, rate_hz, samples) in loops.items():
        count = round(SEGMENT_S * rate_hz) if spec.pixel_format else 0
        first[name] = spec, even_stamps(count, rate_hz), [samples[n % len(samples)] for n in range(count)]
    marks = [
        (start_s + after_s, kind, question.id, None)
        for question, start_s in zip(
            study.script(session.id), np.linspace(0, duration_s, questions, endpoint=False), strict=True
        )
        for after_s, kind in ((0.5, "question_start"), (2, "answer_start"), (4.5, "answer_end"))
    ]
    with study.new_take(session.id) as take:
        about = {"purpose": "interview", "session": session.id}
        write_take(take, first, events=mark_events(marks), finish=False, **about)
    for name, (spec, rate_hz, samples) in loops.items():
        stamps = even_stamps(round(duration_s * rate_hz), rate_hz)
        if spec.pixel_format:
            _repeat_video(take / name, spec, stamps)
        else:
            _write_records(take / name, spec, stamps, np.array(samples))
    append_event(take, {"type": "stop", "host_ns": START_NS + duration_s * 10**9})
    forget(take)
    study.end_interview(session.id)
    return take


def _loops(camera):
    """Each stream's spec and rate, and the samples that it repeats."""
    loops = {}
    for name in ("rgb", "nir", "thermal", "oximeter", "audio"):
        device = make_device(Options(stream=name, **camera))
        count = _DISTINCT_FRAMES if device.spec.pixel_format else round(_SOUND_LOOP_S * device.spec.rate_hz)
        loops[name] = device.spec, device.spec.rate_hz, [device.sample(n) for n in range(count)]
    tracker, (rgb, rate_hz, images) = FaceTracker(), loops["rgb"]
    face, pulse, saccades = live_specs("rgb", rate_hz).items()
    faces = [tracker.track(image, rgb.pixel_format, n / rate_hz) for n, image in enumerate(images)]
    loops[face[0]] = face[1], rate_hz, faces
    for (name, spec), value, live_hz in ((pulse, 72, 4), (saccades, 8, 1)):
        loops[name] = spec, live_hz, [np.full((), value, spec.dtype)]
    return loops


def _repeat_video(folder, spec, stamps):
    records = np.concatenate([*index.read_index(folder / "0000.idx", spec)])
    frames = len(records) - 1  # The last record is the seal.
    for number in range(1, len(stamps) // frames):
        os.link(folder / "0000.nut", folder / f"{number:04}.nut")
        records["stamp"][:frames] = stamps[number * frames :][:frames]
        (folder / f"{number:04}.idx").write_bytes(index.pack(records))


def _write_records(folder, spec, stamps, samples):
    with (folder / "0000.idx").open("ab") as file:
        for rows in np.array_split(np.arange(len(stamps)), len(stamps) // 4096 + 1):
            records = np.empty(len(rows), index.record_dtype(spec))
            records["stamp"], records["value"] = stamps[rows], samples[rows % len(samples)]
            file.write(index.pack(records))
