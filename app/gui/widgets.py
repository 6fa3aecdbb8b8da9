"""The pieces that every page is made of. Text given to them is always shown as text, never as markup."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import (
    QBoxLayout,
    QFileDialog,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMessageBox,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from pulsebooth.pipeline.core.errors import PulseboothError, describe

GAP = 10
STRETCH = None
"""In `row` and `column`: space that takes up the slack."""

Item = QWidget | QLayout | None


def label(text: str = "", role: str | None = None, *, wrap: bool = False) -> QLabel:
    """`role` is title, heading, caption, muted, clock or alert."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("role", role)
    return widget


def button(text: str, action: Callable[[], object], role: str | None = None) -> QPushButton:
    """A button whose action's refusal is shown to the operator. `role` is primary or danger."""
    widget = QPushButton(text.replace("&", "&&"))
    widget.setProperty("role", role)

    def act() -> None:
        with showing_errors(widget):
            action()

    widget.clicked.connect(act)
    return widget


def restyle(widget: QWidget, name: str, value: str | None) -> None:
    """Change a widget's `role`, or a label's `tone` (good, warning, bad or muted)."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def show_text(widget: QLabel, text: str, tone: str | None = None) -> None:
    widget.setText(text)
    restyle(widget, "tone", tone)


def row(*items: Item, spacing: int = GAP) -> QHBoxLayout:
    return _filled(QHBoxLayout(), items, spacing)


def column(*items: Item, spacing: int = GAP) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, spacing)


def _filled[Box: QBoxLayout](box: Box, items: tuple[Item, ...], spacing: int) -> Box:
    box.setSpacing(spacing)
    box.setContentsMargins(0, 0, 0, 0)
    for item in items:
        if item is STRETCH:
            box.addStretch(1)
        elif isinstance(item, QLayout):
            box.addLayout(item)
        else:
            box.addWidget(item)
    return box


def card(layout: QLayout, margin: int = 14) -> QFrame:
    frame = QFrame()
    frame.setProperty("role", "card")
    layout.setContentsMargins(margin, margin, margin, margin)
    frame.setLayout(layout)
    return frame


def clock_text(seconds: float) -> str:
    return f"{int(seconds) // 60:02d}:{int(seconds) % 60:02d}"


def _message(parent: QWidget, text: str) -> QMessageBox:
    box = QMessageBox(parent.window())
    box.setWindowTitle("Pulsebooth")
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    return box


def tell(parent: QWidget, text: str) -> None:
    """Show a message without waiting for it to be closed."""
    box = _message(parent, text)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()


def browse(parent: QWidget, page: Path) -> None:
    if not QDesktopServices.openUrl(QUrl.fromLocalFile(page)):
        tell(parent, f"No browser could be started. Open {page} yourself.")


def choose_folder(parent: QWidget, title: str, near: Path | None = None) -> Path | None:
    """It starts at home, where Qt would offer the program's own folder for a subject's data."""
    chosen = QFileDialog.getExistingDirectory(parent, title, str(near or Path.home()))
    return Path(chosen) if chosen else None


def choose_file(parent: QWidget, title: str, kinds: str, near: Path | None = None) -> Path | None:
    chosen, _ = QFileDialog.getOpenFileName(parent, title, str(near or Path.home()), kinds)
    return Path(chosen) if chosen else None


def confirm(parent: QWidget, question: str, yes: str, no: str = "Cancel") -> bool:
    """Ask and wait. Enter, Space and Escape all mean `no`, so a stray key or pedal cannot agree."""
    box = _message(parent, question)
    agree = box.addButton(yes, QMessageBox.ButtonRole.DestructiveRole)
    box.setDefaultButton(box.addButton(no, QMessageBox.ButtonRole.RejectRole))
    box.exec()
    box.deleteLater()
    return box.clickedButton() is agree


@contextmanager
def showing_errors(parent: QWidget) -> Iterator[None]:
    try:
        yield
    except (PulseboothError, OSError) as error:
        tell(parent, describe(error))
