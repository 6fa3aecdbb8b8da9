"""The window's process."""

import os
import sys
from collections.abc import Callable
from typing import cast

import cv2
from PySide6.QtWidgets import QApplication, QWidget

from pulsebooth.app.fault_log import explain
from pulsebooth.app.gui.theme import apply_theme
from pulsebooth.app.gui.widgets import tell
from pulsebooth.app.gui.window import MainWindow
from pulsebooth.app.pipe import Pipe
from pulsebooth.app.priority import lower_priority
from pulsebooth.app.station import StationLink
from pulsebooth.pipeline.core.errors import PulseboothError

_NICENESS = 3  # below the recorders, yet high enough to answer a click on a busy machine


class _RemoteStation:
    """Passes any method call to the engine and waits for the answer. For the GUI thread only."""

    def __init__(self, pipe: Pipe) -> None:
        self._pipe = pipe

    def __getattr__(self, method: str) -> Callable[..., object]:
        def call(*args: object, **keywords: object) -> object:
            try:
                self._pipe.send((method, args, keywords))
                answer = self._pipe.recv()
            except EOFError, OSError:
                # The engine is gone. A window that stayed would go on saying that it records.
                os._exit(1)
            if isinstance(answer, PulseboothError):
                raise answer
            return answer

        return call


def show[Window: QWidget](make_window: Callable[[], Window]) -> tuple[QApplication, Window]:
    """Start Qt with our theme, and fill the screen with a window."""
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"} & os.environ.keys():
        raise PulseboothError("There is no display. Run this on a desktop, or use `pulsebooth record`.")
    cv2.setNumThreads(0)
    application = QApplication(["pulsebooth"])
    apply_theme(application)
    window = make_window()
    told: set[str] = set()

    def report_once(kind: object, error: BaseException, trace: object) -> None:
        if (sentence := explain(error)) not in told:  # A fault in a timer comes back many times a second.
            told.add(sentence)
            tell(window, sentence)

    sys.excepthook = report_once
    window.setGeometry(application.primaryScreen().availableGeometry())
    window.showMaximized()
    return application, window


def open_window(pipe: Pipe) -> tuple[QApplication, MainWindow]:
    shown = show(lambda: MainWindow(cast(StationLink, _RemoteStation(pipe))))
    lower_priority(_NICENESS)  # Any sooner, and it would load last of all the processes that start with it.
    return shown


def run(pipe: Pipe) -> None:
    application, _window = open_window(pipe)
    application.exec()
