"""Pages of the window, driven without a display."""

import os
import time
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QApplication, QWidget

from pulsebooth.app.gui.interview.overview import Overview
from pulsebooth.app.gui.review.page import ReviewPage
from pulsebooth.app.gui.theme import apply_theme
from pulsebooth.pipeline.interview.study import Study


def _application() -> QApplication:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    apply_theme(application := QApplication([]))
    return application


def review(take: Path) -> tuple[float, list[float]]:
    """Milliseconds to open the take, and for each of 100 seeks, until every camera and plot is drawn."""
    application, start_s = _application(), time.perf_counter()
    page = ReviewPage()
    page.resize(1920, 1020)
    page.show()

    def shown_ms(since_s: float) -> float:
        while not page.view.screens.settled:
            application.processEvents()
            time.sleep(0.001)
        application.processEvents()
        return 1000 * (time.perf_counter() - since_s)

    page.open(take)
    open_ms, seeks_ms = shown_ms(start_s), []
    for t_s in np.random.default_rng(0).uniform(0, page.view.take.duration_s, 100):
        start_s = time.perf_counter()
        page.view.player.scrub(t_s)
        seeks_ms.append(shown_ms(start_s))
    page.close_take()
    return open_ms, seeks_ms


def overview(study: Path) -> None:
    _application()
    page = Overview(Study(study), QWidget())
    page.resize(1920, 1080)
    page.show()
    page.grab()
    assert page.table.rowCount() == len(Study(study).sessions())
