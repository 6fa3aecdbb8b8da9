import multiprocessing
import threading

import psutil
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from pulsebooth.app.cli import main
from pulsebooth.app.engine import workstation
from pulsebooth.app.engine.engine import Engine
from pulsebooth.app.gui.theme import apply_theme
from pulsebooth.app.gui.window import MainWindow
from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.recording.take import open_take
from tests.engine.station import child, finish, run_rig, sim, until, wait_for_samples

PATIENCE_MS = 90_000


def open_window(qtbot, qapp, engine):
    apply_theme(qapp)
    window = MainWindow(engine)
    qtbot.addWidget(window)
    window.resize(1366, 700)
    window.show()
    return window


def test_an_operator_sees_the_face_and_records_with_two_clicks(qtbot, qapp):
    with Engine() as engine:
        run_rig(
            engine, rgb=sim("rgb", width=640, height=360), thermal=sim("thermal"), oximeter=sim("oximeter")
        )
        window = open_window(qtbot, qapp, engine)
        page, button = window.page("Live"), window.record_bar.button
        qtbot.waitUntil(lambda: page.tiles["rgb"].view.face is not None, timeout=PATIENCE_MS)
        assert list(page.tiles) == ["rgb", "thermal"]
        assert int(page.vitals.oximeter_hr.value.text()) == pytest.approx(72, abs=8)
        assert any(each.text().startswith("Simulated") for each in page.vitals.findChildren(QLabel))
        assert (window.width(), window.height()) == (1366, 700)

        qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
        assert button.text() == "Stop"
        child(engine, "analysis").kill()
        qtbot.waitUntil(lambda: engine.state().take.elapsed_s > 1.2, timeout=PATIENCE_MS)
        qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
        state = until(engine, lambda state: not state.recording and state.live.status == "running")
        window.close()
    rgb = open_take(state.take.path).stream("rgb")
    assert len(rgb) >= 30
    assert rgb.gaps == []


def test_a_first_start_offers_a_rig_and_a_simulated_one_is_named_as_such(qtbot, qapp):
    with Engine(live=False) as engine:
        window = open_window(qtbot, qapp, engine)
        assert not window.page("Live").isVisible()
        qtbot.mouseClick(window.first_start.simulator_button, Qt.MouseButton.LeftButton)
        qtbot.waitUntil(window.page("Live").isVisible, timeout=PATIENCE_MS)
        assert not window.first_start.isVisible()
        assert "SIMULATED RIG" in [each.text() for each in window.findChildren(QLabel)]
        window.close()


def test_without_models_the_window_says_what_to_do_and_recording_works(qtbot, qapp, tmp_path, monkeypatch):
    for key, value in {
        "PULSEBOOTH_MODELS": tmp_path / "none",
        "PIP_NO_INDEX": 1,
        "PIP_FIND_LINKS": tmp_path,
    }.items():
        monkeypatch.setenv(key, str(value))
    with Engine() as engine:
        run_rig(engine, rgb=sim("rgb"))
        until(engine, lambda state: state.live.status == "down")
        window = open_window(qtbot, qapp, engine)
        assert any(
            "pulsebooth models" in each.text() for each in window.findChildren(QLabel) if each.isVisible()
        )
        engine.start_rig_test(tmp_path / "take")
        wait_for_samples(engine, "rgb", 5)
        assert len(finish(engine).stream("rgb")) >= 5
        window.close()


def test_a_frozen_or_killed_window_is_replaced_and_costs_no_frame(tmp_path, monkeypatch):
    windows = []

    class Watched(workstation._Window):
        def __init__(self, *args):
            super().__init__(*args)
            windows.append(self)

    def show():
        with pytest.raises(PulseboothError, match="could not open"):
            workstation.show_window(engine)

    monkeypatch.setattr(workstation, "_Window", Watched)
    with Engine(live=False) as engine:
        run_rig(engine, rgb=sim("rgb"))
        engine.start_rig_test(tmp_path / "take")
        shower = threading.Thread(target=show)
        shower.start()
        until(engine, lambda _: windows and windows[0].heard_ns)
        psutil.Process(windows[0].child.pid).suspend()
        wait_for_samples(engine, "rgb", 10)
        windows[0].heard_ns -= 10**12
        until(engine, lambda _: len(windows) == 2 and windows[1].heard_ns)
        take = finish(engine)
        monkeypatch.setenv("QT_QPA_PLATFORM", "no-such-screen")
        windows[1].child.kill()
        shower.join()
    assert len(windows) == 3
    assert take.stream("rgb").gaps == []


def test_a_refused_start_leaves_no_window_behind(capsys):
    assert main(["demo", "--rig", "no-such-rig"]) != 0
    assert "no-such-rig" in capsys.readouterr().err
    assert not multiprocessing.active_children()
