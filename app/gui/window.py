"""The main window: a bar with the pages and the record control, alerts, and one page at a time."""

import importlib
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Protocol, cast

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QButtonGroup, QFrame, QPushButton, QStackedWidget, QWidget

from pulsebooth.app.gui.first_start import FirstStart
from pulsebooth.app.gui.interview.flow import InterviewFlow
from pulsebooth.app.gui.record_bar import RecordBar
from pulsebooth.app.gui.widgets import STRETCH, button, column, confirm, label, row, show_text
from pulsebooth.app.station import StationLink, StationState

PAGES = {
    "Live": "dashboard.page:Dashboard",
    "Study": "interview.page:StudyPage",
    "Review": "review.page:ReviewPage",
    "Rig": "rig.page:RigPage",
    "Storage": "storage:StoragePage",
}
"""Title: "module:class" in this package. A page is imported and built when it is first asked for."""

_POLL_MS = 200
_IDLE_MS = 1500
_SLOW_IMPORTS = (
    "pulsebooth.app.preflight.check",
    "pulsebooth.pipeline.interview.printouts",
    "pulsebooth.pipeline.export.preview",
    "pulsebooth.pipeline.derive.alignment.take",
    "pandas",  # Where it is installed, Arrow imports it on reading the first table.
)
"""What the pages need beside Qt. Another thread loads it once the window is up, so that no click waits."""

_IMPORTER = ThreadPoolExecutor(1, "imports")


class Page(Protocol):
    """A QWidget built from a StationLink."""

    def refresh(self, state: StationState) -> None:
        """Called five times a second while the page is on show."""


class MainWindow(QWidget):
    polled = Signal(StationState)
    """For whatever must follow the engine whichever page is on show."""

    def __init__(self, station: StationLink) -> None:
        super().__init__()
        self.setWindowTitle("Pulsebooth")
        self.setMinimumSize(1100, 640)
        self.record_bar = RecordBar(station)
        self._station = station
        self._pages: dict[str, QWidget] = {}
        self._imports: list[Future[object]] = []
        self._stack = QStackedWidget()
        self._tabs = {title: self._tab(title) for title in PAGES}
        group = QButtonGroup(self)
        for tab in self._tabs.values():
            group.addButton(tab)
        self._mode = label(role="caption")
        self._mode.setMinimumWidth(145)  # so that the tabs stay put when its text changes
        self._alerts = label(role="alert", wrap=True)
        self._notices_read = 0
        self._notice = button("", self._dismiss_notice, "notice")
        self._notice.setMinimumWidth(1)
        self.first_start = FirstStart(station)
        self.first_start.setting_up.connect(lambda: self.show_page("Rig"))

        bar = QFrame()
        bar.setProperty("role", "bar")
        brand = column(STRETCH, label("Pulsebooth", "heading"), self._mode, STRETCH, spacing=0)
        items = row(brand, row(*self._tabs.values(), spacing=0), STRETCH, self.record_bar, spacing=24)
        items.setContentsMargins(16, 0, 12, 0)
        bar.setLayout(items)
        self.interview = InterviewFlow(self, station)
        layout = column(bar, self._alerts, self._notice, self.interview.tour, spacing=0)
        layout.addWidget(self.first_start, 1)
        layout.addWidget(self._stack, 1)
        self.setLayout(layout)

        self.show_page("Live")
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self.poll)
        self._timer.start()
        QTimer.singleShot(_IDLE_MS, self, self._import_ahead)

    def page(self, title: str) -> QWidget:
        if title not in self._pages:
            wait(self._imports)  # Two threads inside one package can find each other's modules half made.
            module, name = PAGES[title].split(":")
            page_class = getattr(importlib.import_module(f"{__package__}.{module}"), name)
            self._pages[title] = page_class(self._station)
            self._stack.addWidget(self._pages[title])
        return self._pages[title]

    def show_page(self, title: str) -> None:
        self._stack.setCurrentWidget(self.page(title))
        self._tabs[title].setChecked(True)
        for tab in self._tabs.values():  # Stray focus on another tab would make it look chosen too.
            tab.setFocusPolicy(Qt.FocusPolicy.StrongFocus if tab.isChecked() else Qt.FocusPolicy.ClickFocus)
        self.poll()

    def pin_page(self, title: str | None) -> None:
        """Show one page and shut the others, or open them all again."""
        for name, tab in self._tabs.items():
            tab.setEnabled(title in (None, name))
        if title:
            self.show_page(title)

    def poll(self) -> None:
        state = self._station.state()
        show_text(self._mode, *_mode(state))
        starting = state.rig is None and self._tabs["Live"].isChecked()
        self.first_start.setVisible(starting)
        self._stack.setVisible(not starting)
        alerts = [*state.alerts, *([state.live.problem] if state.live.problem else [])]
        self._alerts.setText("\n".join(alerts))
        self._alerts.setVisible(bool(alerts))
        unread = state.notices[self._notices_read :]
        self._notice.setText(f"{unread[0].replace('&', '&&')}   (click to dismiss)" if unread else "")
        self._notice.setVisible(bool(unread))
        self.record_bar.refresh(state)
        cast(Page, self._stack.currentWidget()).refresh(state)
        self.polled.emit(state)

    def event(self, event: QEvent) -> bool:
        # With no window manager nothing gives the keys back after a dialog, and the pedal would be dead.
        if event.type() == QEvent.Type.WindowUnblocked:
            self.activateWindow()
        return super().event(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        question = "A take is being recorded. Stop it and close Pulsebooth?"
        if self._station.state().recording and not confirm(
            self, question, "Stop and close", "Keep recording"
        ):
            event.ignore()
        else:
            self._timer.stop()

    def _import_ahead(self) -> None:
        self._imports = [_IMPORTER.submit(importlib.import_module, name) for name in _SLOW_IMPORTS]

    def _tab(self, title: str) -> QPushButton:
        tab = button(title, lambda: self.show_page(title), "tab")
        tab.setCheckable(True)
        tab.setAutoExclusive(True)  # so that the arrow keys reach the others
        return tab

    def _dismiss_notice(self) -> None:
        self._notices_read += 1
        self.poll()


def _mode(state: StationState) -> tuple[str, str | None]:
    if state.demo:
        return "DEMO · SIMULATED", None
    if any(keys["driver"] == "sim" for keys in state.rig_settings.values()):
        return "SIMULATED RIG", "warning"
    return "RESEARCH USE ONLY", None
