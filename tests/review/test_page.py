"""The Review page, used with the mouse and the keys."""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QFileDialog, QMenu, QMessageBox

from pulsebooth.app.gui.interview.release import ReleaseButton
from pulsebooth.app.gui.review.page import ReviewPage
from pulsebooth.pipeline.core.files import home
from pulsebooth.pipeline.derive.voice.turns import known_turns, take_turns
from pulsebooth.pipeline.interview.protocol import load_protocol
from pulsebooth.pipeline.interview.study import Study, find_session
from pulsebooth.pipeline.recording.take import open_take
from tests.interview.operating import choosing
from tests.recording.takes import simulated, write_take
from tests.review.conftest import ANSWER_S, QUESTION_S

PATIENCE_MS = 120_000
LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def empty_page(qtbot):
    qtbot.addWidget(page := ReviewPage())
    page.resize(1366, 700)
    page.show()
    yield page
    page.close_take()


@pytest.fixture
def page(empty_page, interview):
    take_turns(open_take(interview))
    empty_page.open(interview)
    return empty_page


def rows_shown(qtbot, view):
    qtbot.waitUntil(lambda: view.screens.settled, timeout=PATIENCE_MS)
    return {screen.camera.name: screen.row for screen in view.screens.screens}


def message(qtbot, widget):
    qtbot.waitUntil(lambda: widget.window().findChild(QMessageBox) is not None, timeout=PATIENCE_MS)
    return widget.window().findChild(QMessageBox).text()


def state(study=None, recording=False):
    return SimpleNamespace(
        take=None, recording=recording, rig_tests=home() / "rig-tests", interview=SimpleNamespace(study=study)
    )


def test_scrubbing_and_stepping_show_every_camera_at_the_same_moment(qtbot, page):
    view = page.view
    qtbot.mouseClick(view.overview, LEFT, pos=QPoint(round(view.overview.x_at(5)), 10))

    assert view.player.t_s == pytest.approx(5, abs=0.02)
    rows = rows_shown(qtbot, view)
    assert rows == {
        name: np.abs(view.take.stream(name).t_s - view.player.t_s).argmin() for name in ("rgb", "nir")
    }
    qtbot.keyClick(view, Qt.Key.Key_Right)
    assert rows_shown(qtbot, view)["rgb"] == rows["rgb"] + 1
    qtbot.waitUntil(lambda: view.screens.screens[0].face is not None, timeout=PATIENCE_MS)


def test_a_gap_is_shown_in_place_of_a_stale_frame_and_a_step_leaves_it(qtbot, page):
    view = page.view
    view.player.seek(2.3)

    assert rows_shown(qtbot, view)["rgb"] == -1
    assert "No frame" in view.screens.screens[0].message
    assert not view.screens.screens[1].message
    red = view.overview.grab().toImage().pixelColor(round(view.overview.x_at(2.1)), 17)
    assert red.red() > 2 * red.blue()
    assert "3 gaps" in page.facts.text()
    qtbot.keyClick(view, Qt.Key.Key_Right)
    assert rows_shown(qtbot, view)["rgb"] == view.take.stream("rgb").gaps[0].row


def test_another_study_closes_the_take_of_the_earlier_one(page, interview, tmp_path):
    page.refresh(state(find_session(interview)[0].folder))
    assert page.takes.count() == 1
    page.refresh(state(Study.create(tmp_path / "other", load_protocol("demo")).folder))
    assert (page.view, page.takes.count()) == (None, 0)


def test_the_arrow_keys_jump_by_question(qtbot, page):
    visited = []
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_Up):
        qtbot.keyClick(page.view, key)
        visited.append((page.view.editor.current.id, page.view.player.t_s))
    assert visited == [("Q1", QUESTION_S), ("Q2", 7.5), ("Q2", 7.5), ("Q1", QUESTION_S)]


def test_playing_stops_at_the_end(qtbot, empty_page, tmp_path):
    empty_page.open(write_take(tmp_path / "take", {"oximeter": simulated("oximeter", 0.5)}))
    view = empty_page.view

    qtbot.keyClick(view, Qt.Key.Key_Space)

    assert view.play_button.text() == "Pause"
    qtbot.waitUntil(lambda: not view.player.playing, timeout=PATIENCE_MS)
    assert view.player.t_s == view.take.duration_s
    assert not empty_page.reviewed_button.isVisible()


def test_a_mark_is_corrected_and_restored(qtbot, page, interview):
    editor, (study, session) = page.view.editor, find_session(interview)
    page.view.player.seek(4.25)

    qtbot.mouseClick(editor.set_buttons["answer_start_s"], LEFT)

    assert study.corrections(session.id) == {"Q1": {"answer_start_s": 4.25}}
    assert editor.current.marked["answer_start_s"] == ANSWER_S
    page.view.player.seek(1)
    qtbot.mouseClick(editor.set_buttons["answer_end_s"], LEFT)
    assert "Move the other mark first" in message(qtbot, page)
    editor.restore_button.click()
    assert study.corrections(session.id) == {}


def test_turns_are_edited_by_clicking_or_dragging_in_their_row(qtbot, page):
    timeline, buttons = page.view.timeline, page.view.editor.speaker_buttons

    def at(t_s):
        return QPoint(round(timeline.x_at(t_s)), round(timeline.bar("speakers").center().y()))

    assert not buttons["Nobody"].isEnabled()
    qtbot.mouseClick(timeline, LEFT, pos=at(5))
    qtbot.mouseClick(buttons["Nobody"], LEFT)
    qtbot.mousePress(timeline, LEFT, pos=at(7))
    qtbot.mouseMove(timeline, at(6))
    qtbot.mouseRelease(timeline, LEFT, pos=at(6))
    qtbot.mouseClick(buttons["Subject"], LEFT)

    (mine,) = [turn for turn in known_turns(page.view.take) if turn.speaker == "subject"]
    assert [mine.start_s, mine.end_s] == pytest.approx([6, 7], abs=0.02)


def test_turns_are_found_in_the_background(qtbot, empty_page, interview):
    empty_page.open(interview)

    assert empty_page.view.timeline.turns == []
    qtbot.waitUntil(lambda: bool(empty_page.view.timeline.turns), timeout=PATIENCE_MS)


def test_the_open_studys_takes_are_offered_and_marked_as_reviewed(qtbot, empty_page, interview):
    take_turns(open_take(interview))
    study, session = find_session(interview)
    empty_page.refresh(state(study.folder))

    assert empty_page.takes.itemText(0) == "S-001 · to review"
    empty_page.takes.activated.emit(0)
    qtbot.mouseClick(empty_page.reviewed_button, LEFT)

    assert study.session(session.id).reviewed
    assert empty_page.takes.currentText() == "S-001"


def test_rig_tests_of_earlier_days_are_offered(empty_page):
    take = write_take(state().rig_tests / "2026-05-04-101500", {"oximeter": simulated("oximeter", 0.5)})
    empty_page.refresh(state())
    assert empty_page.takes.itemText(0) == "Rig test 2026-05-04-101500"
    empty_page.takes.activated.emit(0)
    assert empty_page.view.take.path == take.resolve()


def test_nothing_shows_during_a_recording_or_after_an_erasure(page, interview):
    page.refresh(state(recording=True))
    assert not page.view.isVisible()
    page.refresh(state())
    assert page.view.isVisible()
    shutil.rmtree(interview)
    page.refresh(state())
    assert page.view is None


def test_the_buttons_export_and_release(qtbot, page, interview, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    qtbot.addWidget(release := ReleaseButton())
    release.set_study(find_session(interview)[0].folder)

    page.export_button.click()
    page.findChild(QMenu).actions()[1].trigger()
    release.click()

    assert message(qtbot, page).endswith("-take-01-xdf")
    assert len(list(tmp_path.glob("*-take-01-xdf/*.xdf"))) == 1
    assert "Released 1" in message(qtbot, release)
    assert (tmp_path / "release-1/participants.tsv").exists()

    page.window().findChild(QMessageBox).done(0)
    (exported,) = tmp_path.glob("*-take-01-xdf/*.xdf")
    exported.write_bytes(b"")
    for answer in ("Cancel", "Replace"):
        with choosing(answer):
            page._export("xdf")
        qtbot.waitUntil(lambda: not page.export_button.job.running, timeout=PATIENCE_MS)
        assert bool(exported.stat().st_size) == (answer == "Replace")
