"""The dashboard and the stored answers give the same rates."""

import numpy as np
import pytest

from pulsebooth.app.engine.answer_vitals import AnswerVitals
from pulsebooth.app.station import TakeState
from pulsebooth.pipeline.core.alignment import ALIGNMENT_FILE
from pulsebooth.pipeline.core.ring import Ring, create_ring
from pulsebooth.pipeline.core.stream import Stamp
from pulsebooth.pipeline.derive.alignment.take import align_take
from pulsebooth.pipeline.derive.answers.vitals import take_vitals
from pulsebooth.pipeline.interview.progression import Course, Mark
from pulsebooth.pipeline.recording.take import open_take
from tests.interview.finished import STREAMS, record
from tests.recording.takes import START_NS


def take_with(tmp_path, change=None):
    """Its saccades arrive at every half second, and its camera's delay is 30 ms."""
    path = record(tmp_path / "take", None, 12, [], streams={"rgb": STREAMS["rgb"]}, change=change)
    alignment = align_take(path)
    for piece in alignment.streams["rgb"].pieces:
        piece.t0_s -= 0.03
    (path / ALIGNMENT_FILE).write_text(alignment.model_dump_json(), "utf-8")
    return open_take(path)


def on_the_dashboard(take, start_s, stop_s, faces_kept=1000):
    rings = {}
    for stream in take.of_kind("live"):
        block, handle = create_ring(stream.spec, faces_kept if stream.name == "live_face" else 1000)
        rings[stream.name] = ring = Ring(handle, writable=True)
        block.close()
        for stamp, values in zip(stream.stamps, stream.records, strict=True):
            ring.claim()[...] = values
            ring.publish(Stamp(stamp["host_ns"]))
    steps = (("question_start", 0), ("answer_start", start_s), ("answer_end", stop_s))
    vitals, state = (
        AnswerVitals([], Course()),
        TakeState(take.path, "", None, "recording", START_NS, 12, (), None),
    )
    vitals.update([Mark(kind, "q", t_s, take.path.name) for kind, t_s in steps], state, rings)
    return vitals.by_question["q"]


def test_a_saccade_beside_a_mark_counts_on_the_same_side_live_and_afterwards(tmp_path):
    def rising_pulse(name, t_s, samples):
        if name == "live_pulse":
            samples["hr_bpm"] = 60 + t_s

    take = take_with(tmp_path, rising_pulse)
    stored = take_vitals(take, 0.99, 3.2)
    assert stored == on_the_dashboard(take, 0.99, 3.2)
    assert stored.saccades_per_s == pytest.approx(5 / 2.21)
    assert stored.hr_bpm == pytest.approx(68)


def test_an_answer_longer_than_the_ring_of_faces_has_no_inflated_rate(tmp_path):
    shown = on_the_dashboard(take_with(tmp_path), 0.9, 11, faces_kept=40)
    assert shown.saccades_per_s == pytest.approx(2)


def test_a_glimpse_of_the_eyes_gives_no_rate(tmp_path):
    def glimpse(name, t_s, samples):
        if name == "live_face":
            samples["gaze_yaw_deg"][np.abs(t_s - 2) > 0.15] = np.nan

    assert take_vitals(take_with(tmp_path, glimpse), 1.9, 5).saccades_per_s is None
