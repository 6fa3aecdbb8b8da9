"""Works the real window with clicks and keys, as an operator does."""

from contextlib import contextmanager

from PySide6.QtCore import QDeadlineTimer, QEvent, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

from pulsebooth.app.gui.interview.survey import Survey
from pulsebooth.app.gui.interview.verdict import Verdict
from pulsebooth.app.gui.rig.preflight import PreflightDialog
from pulsebooth.app.gui.theme import apply_theme
from pulsebooth.app.gui.window import MainWindow

PATIENCE_MS = 120_000


def until(condition):
    deadline = QDeadlineTimer(PATIENCE_MS)
    while not (found := condition()):
        assert not deadline.hasExpired(), "the window never got there"
        QTest.qWait(20)
    return found


def click(*buttons):
    for each in buttons:
        assert each.isVisible() and each.isEnabled(), f"{each.text()!r} cannot be clicked"
        each.click()


@contextmanager
def answering(kind, act):
    """Call `act` on the modal dialog of that kind, again and again, while the block waits for it."""
    timer = QTimer(interval=30)
    timer.timeout.connect(lambda: isinstance(box := QApplication.activeModalWidget(), kind) and act(box))
    timer.start()
    yield
    timer.stop()


def choosing(text):
    return answering(QMessageBox, lambda box: next(b for b in box.buttons() if b.text() == text).click())


def pass_preflight(dialog):
    if dialog.report:
        dialog.reason.setText("a test rig")
        click(dialog.start_button if dialog.report.ok else dialog.override_button)


class Operator:
    def __init__(self, station, size=(1366, 700)):
        if not QApplication.instance().styleSheet():
            apply_theme(QApplication.instance())
        self.window = MainWindow(station)
        self.window.resize(*size)
        self.window.show()
        self.flow = self.window.interview

    @property
    def page(self):
        return self.window.page("Study")

    @property
    def step(self):
        return self.page.step

    @property
    def prompter(self):
        return (self.flow.interviewer or self.flow.panel).prompter

    @property
    def phase(self):
        return self.flow.conductor.position.phase

    def register(self, **choices):
        """Returns the pseudonym."""
        self.window.show_page("Study")
        click(self.step.register_button)
        click(self.step.record, self.step.interviewer, self.step.share)
        for key, option in choices.items():
            self.step.choices[key].setCurrentText(option)
        subject = self.step.subject.text()
        click(self.step.register_button)
        return subject

    def start(self, *, docked, preflight=pass_preflight):
        click(self.step.docked if docked else self.step.second_screen)
        with answering(PreflightDialog, preflight):
            click(self.step.start_button)
        until(lambda: self.flow.conductor)

    def press(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        window = self.prompter.window()
        window.activateWindow()
        until(window.isActiveWindow)
        QTest.keyClick(window.focusWidget() or window, key, modifier)

    def advance(self, times=1, key=Qt.Key.Key_Space):
        """Press the one key until it has counted, which it does not during the rest."""
        for _ in range(times):
            before = self.phase
            until(lambda before=before: self.press(key) or self.phase != before)

    def answer(self, rating):
        self.advance(3)
        self.press(str(rating))

    def finish(self):
        until(self.flow.panel.finish_button.isVisible)
        click(self.flow.panel.finish_button)
        until(lambda: not self.flow.conductor)
        return self.verdict()

    def verdict(self):
        until(lambda: isinstance(self.step, Verdict) and self.step.shown)
        return self.step

    def survey(self):
        click(self.step.next_button)
        return self.window.findChild(Survey)

    def leave(self):
        """End the window as a kill would: it says nothing to the engine."""
        self.window.hide()
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def cells(table):
    return [[table.item(r, c).text() for c in range(table.columnCount())] for r in range(table.rowCount())]
