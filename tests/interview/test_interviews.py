"""Whole interviews, through the real widgets and a real engine."""

import json

import pyarrow.parquet as pq
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from pulsebooth.app.engine.child import end_all
from pulsebooth.app.engine.engine import Engine
from pulsebooth.app.gui.interview import conductor
from pulsebooth.pipeline.core.clock import host_ns
from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.interview.example import example_study
from pulsebooth.pipeline.interview.protocol import load_protocol
from pulsebooth.pipeline.interview.study import Study
from pulsebooth.pipeline.interview.subjects import Consent
from pulsebooth.pipeline.recording.take import open_take
from tests.engine.station import finish, run_rig, sim
from tests.interview.operating import Operator, cells, choosing, click, until
from tests.interview.remote import RemoteEngine

pytestmark = pytest.mark.usefixtures("qtbot")

SMALL_RIG = {"rgb": sim("rgb"), "oximeter": sim("oximeter"), "audio": sim("audio")}


def stored_answers(session, ready=lambda rows: True):
    def read():
        rows = pq.read_table(session.folder / "answers.parquet").to_pylist()
        return ready(rows) and rows

    return until(read)


def test_an_operator_runs_the_papers_interview_from_a_new_study_to_the_bonus(tmp_path):
    with Engine(live=False) as engine:
        run_rig(engine, **SMALL_RIG)
        operator = Operator(engine)
        operator.window.show_page("Study")
        click(operator.step.new_button)
        operator.step.name.setText("First study")
        operator.step.place.setText(str(tmp_path))
        operator.step.baseline.setValue(1)
        click(operator.step.save_button)
        subject = operator.register(age="20-29", suitcase_packed_by="Subject")
        study = Study(tmp_path / "First-study")
        items = study.assignment(study.session(subject).id)
        lies = [item for item in items if item.assigned == "lie"]
        truths = [item for item in items[3:] if item.assigned == "truth"]
        skipped, declined = truths[:2]

        operator.start(docked=False)
        assert not operator.flow.interviewer.close()
        until(lambda: engine.state().take.elapsed_s > 1)
        with choosing("Keep recording"):
            click(operator.window.record_bar.button)
            assert not operator.window.close()
        operator.advance(2)
        for item in items:
            assert operator.prompter.text.text() == item.question.text
            if item.number == 1:
                operator.advance(2)
                operator.press("r")
            elif item.number == 2:
                operator.press("s")
                operator.press(Qt.Key.Key_Backspace)
            if item in (skipped, declined):
                operator.press("s" if item is skipped else "d")
            else:
                operator.answer(4 if item in lies[:7] else 2)
            if item.number == 3:
                QTest.keyClicks(operator.flow.panel.note, "Jo Doe knocked\r")
        until(lambda: len(cells(operator.flow.panel.table)) == 25)

        verdicts = [row[2] for row in cells(operator.finish().table)]
        assert (verdicts[skipped.number - 1], verdicts[declined.number - 1]) == ("Skipped", "Declined")
        (still,) = operator.step.stills.screens
        operator.step.table.selectRow(lies[-1].number - 1)
        shown_s = until(lambda: still.settled and still.camera.t_s[still.row])
        survey = operator.survey()
        assert len(survey.followed) == 22
        for key, options in survey.followed.items():
            click(
                options.buttons["I lied" if key in [i.question.id for i in lies[1:]] else "I told the truth"]
            )
        for item in lies[1:]:
            click(survey.convincing[item.question.id].buttons["Mostly"])
        click(survey.finish_button)
        assert operator.step.amount.text() == "15.00 USD"  # Seven were believed, but one was no lie.
        click(operator.step.done_button)
        assert cells(operator.step.table)[0][::2] == [subject, "Complete", "Review, backup"]
        operator.leave()

    session = study.session(subject)
    rows = stored_answers(session, lambda rows: rows[0]["followed"])
    assert [(row["question"], row["assigned"]) for row in rows] == [
        (i.question.id, i.assigned) for i in items
    ]
    untold = rows[lies[0].number - 1]
    assert (untold["label"], untold["reported"], untold["belief"], untold["convincing"]) == (
        "lie",
        "truth",
        4,
        None,
    )
    pictured = rows[lies[-1].number - 1]
    assert pictured["answer_start_s"] - 0.2 < shown_s < pictured["answer_end_s"] + 0.2
    assert (rows[0]["repeats"], rows[1]["status"], rows[0]["blinded"]) == (1, "answered", True)
    times_s = [
        row[key] for row in rows for key in ("question_start_s", "answer_start_s", "answer_end_s") if row[key]
    ]
    (take,) = map(open_take, session.takes)
    assert len(times_s) == 66 and times_s == sorted(times_s) and times_s[-1] < take.duration_s
    assert (session.demographics["age"], session.fields) == ("20-29", {"suitcase_packed_by": "Subject"})
    assert any("Jo Doe knocked" in text for _, text in study.history(session.id))
    assert [event["type"] for event in take.events].count("preflight") == 1
    written = json.dumps([take.events, take.manifest.model_dump(), str(take.path)])
    assert "Jo Doe" not in written and subject not in written


def test_an_interview_resumes_at_the_same_question_after_the_engine_is_killed(tmp_path, monkeypatch):
    study = Study.create(tmp_path / "study", load_protocol("demo", baseline_s=0))
    doomed = RemoteEngine(SMALL_RIG)
    try:
        doomed.open_study(study.folder)
        operator = Operator(doomed)
        subject = operator.register()
        items = study.assignment(study.session(subject).id)
        operator.start(docked=True)
        operator.answer(5)
        operator.advance()
        with monkeypatch.context() as patch:
            patch.setattr(conductor, "_BOUNCE_NS", 10**12)
            operator.press(Qt.Key.Key_Space)
            assert operator.phase == "asking"  # A key that bounces counts once.
        operator.leave()

        operator = Operator(doomed)  # A new window alone carries on in the same take.
        assert (operator.prompter.text.text(), operator.phase) == (items[1].question.text, "asking")
        note = operator.flow.panel.note
        note.setFocus()  # The pedal and the number pad work while a note is typed; other keys are text.
        operator.advance(2, Qt.Key.Key_PageDown)
        for key in "d 1":
            operator.press(key)
        operator.press("4", Qt.KeyboardModifier.KeypadModifier)
        assert note.text() == "d 1"
        operator.press(Qt.Key.Key_Return)
        operator.advance(2)
    finally:
        doomed.child.kill()
        end_all([doomed.child])
    operator.leave()

    with Engine(live=False) as engine:
        run_rig(engine, **SMALL_RIG)
        engine.open_study(study.folder)
        operator = Operator(engine)
        operator.window.show_page("Study")
        assert cells(operator.step.table)[0][2] == "Interrupted"
        click(operator.step.details.next_button)
        assert [row[2] for row in cells(operator.verdict().table)][2:] == ["Interrupted", "Not asked"]
        click(operator.step.resume_button)
        operator.start(docked=True)
        assert (operator.prompter.text.text(), operator.phase) == (items[2].question.text, "ready")
        operator.answer(1)
        operator.answer(2)
        operator.finish()
        survey = operator.survey()
        with choosing("Finish"):
            click(survey.finish_button)
        operator.leave()

    session = study.session(subject)
    rows = stored_answers(session)
    assert (session.state, session.blinded, study.assignment(session.id)) == ("complete", False, items)
    assert [open_take(take).manifest.interrupted for take in session.takes] == [True, False]
    assert [(row["take"], row["belief"], row["interrupted"]) for row in rows] == [
        ("take-01", 5, False),
        ("take-01", 4, False),
        ("take-02", 1, True),
        ("take-02", 2, False),
    ]


def test_the_demo_leads_a_newcomer_to_an_answers_vitals_and_its_data_is_never_shared():
    with Engine(demo=True) as engine:
        engine.open_study(example_study())
        run_rig(engine, rgb=sim("rgb", width=640, height=360))
        operator = Operator(engine)
        until(lambda: engine.state().live.status == "running")
        click(operator.flow.tour_button)
        assert not operator.step.register_button.isEnabled()
        click(
            operator.step.record,
            operator.step.interviewer,
            operator.step.share,
            operator.step.register_button,
        )
        operator.start(docked=True)
        click(operator.prompter.next_button)
        operator.press(Qt.Key.Key_Space)
        assert operator.phase == "baseline"  # The one key does not cut the rest short.
        until(lambda: operator.window.page("Live").vitals.camera_hr.value.text() != "–")
        operator.press("s")
        operator.answer(3)
        until(lambda: operator.flow.panel.table.rowCount() == 2)
        rest, answer = until(lambda: "(" in (rows := cells(operator.flow.panel.table))[-1][1] and rows)
        assert (rest[0], answer[0]) == ("Rest", "1")
        assert int(answer[1].split()[0]) == pytest.approx(72, abs=10)
        assert len(operator.window.page("Live").traces.marks_host_ns) == 6
        operator.leave()
        take = finish(engine)
    (session,) = Study(example_study()).sessions()
    assert (take.manifest.purpose, session.consent.share, session.shareable) == ("demo", True, False)


def test_the_engine_records_a_subject_once_and_only_with_consent(tmp_path):
    study = Study.create(tmp_path / "study", load_protocol("demo"))
    agreed, withdrawn = (study.register(Consent(record=True)) for _ in range(2))
    study.withdraw(withdrawn.id)
    with Engine(live=False) as engine, Engine(live=False, demo=True) as second:
        with pytest.raises(PulseboothError, match="No study is open"):
            engine.start_interview(agreed.id, False)
        second.open_study(study.folder)
        with pytest.raises(PulseboothError, match="only rehearsals"):
            second.start_interview(agreed.id, False)
        with pytest.raises(PulseboothError, match="open in another Pulsebooth"):
            engine.open_study(study.folder)
        second.open_study(example_study())
        engine.open_study(study.folder)
        with pytest.raises(PulseboothError, match="No device is running"):
            engine.start_interview(agreed.id, True)
        assert [(each.state, each.blinded) for each in study.sessions()] == [("registered", True)] * 2

        run_rig(engine, oximeter=sim("oximeter"))
        for session_id in (withdrawn.id, "NOBODY-1"):
            with pytest.raises(PulseboothError, match=r"no consent|no subject"):
                engine.start_interview(session_id, False)
        engine.start_interview(agreed.id, False)
        with pytest.raises(PulseboothError, match="being recorded"):
            engine.start_interview(agreed.id, False)
        for _ in range(2):  # Two presses on the strength of one state make one mark.
            engine.step_interview("baseline_start", 0, host_ns())
        with pytest.raises(PulseboothError, match="not possible"):
            engine.step_interview("rating", 1, host_ns(), 3)
        assert [event.get("kind") for event in finish(engine).events if event["type"] == "mark"] == [
            "baseline_start"
        ]
    assert [len(session.takes) for session in study.sessions()] == [1, 0]
