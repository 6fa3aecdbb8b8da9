import pytest
from PySide6.QtWidgets import QApplication
from shiboken6 import delete, isValid

from pulsebooth.app.gui.interview import conductor
from pulsebooth.app.gui.rig.preflight import PreflightDialog
from pulsebooth.app.gui.window import MainWindow


@pytest.fixture(autouse=True)
def no_needless_waits(monkeypatch):
    """A short preflight, and keys that count however fast they come."""
    monkeypatch.setitem(PreflightDialog.__init__.__kwdefaults__, "watch_s", 1)
    monkeypatch.setattr(conductor, "_BOUNCE_NS", 0)


@pytest.fixture(autouse=True)
def no_window_left():
    """A window that a failed test left open would go on polling its engine during the next."""
    yield
    for window in QApplication.topLevelWidgets():
        if isinstance(window, MainWindow) and isValid(window):
            delete(window)
