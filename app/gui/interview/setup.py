"""Making a study, or revising its protocol, with a preview of the questions."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QDoubleSpinBox,
    QLayout,
    QLineEdit,
    QPlainTextEdit,
    QSpinBox,
    QWidget,
)

from pulsebooth.app.gui import theme
from pulsebooth.app.gui.interview.step import Step, drop_down, form, scrolling
from pulsebooth.app.gui.table import Cell, Table
from pulsebooth.app.gui.widgets import (
    STRETCH,
    button,
    card,
    choose_file,
    choose_folder,
    column,
    label,
    row,
    show_text,
)
from pulsebooth.app.station import StationState
from pulsebooth.pipeline.core.errors import PulseboothError, describe
from pulsebooth.pipeline.interview.payment import payment_range
from pulsebooth.pipeline.interview.protocol import (
    Protocol,
    load_protocol,
    named_warm_ups,
    parse_protocol,
    split_warm_ups,
)
from pulsebooth.pipeline.interview.questions import Question, read_questions
from pulsebooth.pipeline.interview.study import Study
from pulsebooth.pipeline.recording.space import bytes_per_s

_STARTS = {"Mock screening interview": "ddpm", "Rolling a die": "dice"}
_PREVIEWED = 1000
_COLUMNS = "Your own sheet needs the columns id, category and text"
_PRACTICE = "A study made in the demo only ever holds rehearsals. For real subjects, start without the demo."


class Setup(Step):
    """Given a study, it stores a new version of that study's protocol."""

    saved = Signal(Path)
    left = Signal()

    def __init__(self, study: Study | None, *, demo: bool) -> None:
        if study:
            super().__init__("Revise the protocol", "Subjects who are already registered keep their version.")
        elif demo:
            super().__init__("New practice study", _PRACTICE)
        else:
            super().__init__(
                "New study", "Choose a disk with room for the recordings, best an encrypted one."
            )
        self._study, self._demo = study, demo
        self._protocol: Protocol | None = None
        self._near: Path | None = None
        self.name = QLineEdit(maxLength=100, placeholderText="Also the name of its folder")
        self.place = QLineEdit(str(Path.home()))
        self._starts = ({"The present protocol": ""} if study else {}) | _STARTS
        self.start = drop_down(self._starts)
        self._sheet = label(role="muted")
        self.counts = {key: QSpinBox(maximum=100_000) for key in ("warm_ups", "asked", "lies")}
        self.counts["asked"].setSpecialValueText("All the others")
        self.shuffle = QCheckBox("Shuffled")
        self.baseline = QSpinBox(maximum=3600, suffix=" s")
        self.base = QDoubleSpinBox(maximum=10**6)
        self.currency = QLineEdit(maxLength=8)
        self.currency.setMaximumWidth(80)
        self.consent_version, self.sheet_title = QLineEdit(), QLineEdit(placeholderText="Title")
        self.briefing = QPlainTextEdit(tabChangesFocus=True)
        self.briefing.setFixedHeight(72)
        self.tiers: list[tuple[QSpinBox, QSpinBox]] = []
        self._tier_rows = column()
        self.fields = QCheckBox()
        self.fields.setMinimumSize(100, 30)
        self.message, self._storage = label(wrap=True), label(role="muted")
        self.preview = Table("Id", "Category", "Text")
        self.save_button = button(
            "Save the new version" if study else "Create the study", self._save, "primary"
        )

        where: list[tuple[str, QWidget | QLayout]] = [
            ("Name", self.name),
            ("Inside the folder", row(self.place, button("Browse…", self._browse))),
        ]
        settings = form(
            [
                *([] if study else where),
                ("Start from", row(self.start, button("File…", self._choose_protocol))),
                ("Consent version", self.consent_version),
                ("Warm-ups", self.counts["warm_ups"]),
                ("Further questions", row(self.counts["asked"], self.shuffle)),
                ("Lies among them", self.counts["lies"]),
                ("Resting baseline", self.baseline),
                ("Base payment", row(self.base, self.currency)),
                ("Bonus", self._tier_rows),
                ("Also record", self.fields),
            ]
        )
        self._settings = settings
        left = scrolling(column(card(column(settings, STRETCH), 14)))
        left.setFixedWidth(520)
        heading = row(
            label("Questions", "heading"), self._sheet, STRETCH, button("Import…", self._choose_sheet)
        )
        briefing = label("AT THE TOP OF THE SUBJECT’S SHEET", "caption")
        questions = card(
            column(heading, self.preview, self.message, briefing, self.sheet_title, self.briefing), 18
        )
        cancel = button("Cancel", self.left.emit)
        self.lay_out(row(left, questions, spacing=16), cancel, STRETCH, self._storage, self.save_button)
        self.start.activated.connect(lambda: self.use_protocol(self._starts[self.start.currentText()]))
        self.use_protocol(self._starts[self.start.currentText()])
        for box in (*self.counts.values(), self.baseline):
            box.valueChanged.connect(self._check)
        self.base.valueChanged.connect(self._check)
        for tick in (self.shuffle, self.fields):
            tick.toggled.connect(self._check)
        for text in (self.currency, self.consent_version, self.sheet_title):
            text.textChanged.connect(self._check)
        self.briefing.textChanged.connect(self._check)

    def refresh(self, state: StationState) -> None:
        rate = bytes_per_s(stream.ring.spec for stream in state.streams.values() if stream.ring)
        size_gb = rate * self._protocol.planned_s / 1e9 if self._protocol else 0
        self._storage.setText(f"Up to {size_gb:,.1f} GB a subject with this rig" if size_gb else "")

    def use_protocol(self, source: str | Path) -> None:
        def read() -> None:
            protocol = self._study.protocol() if self._study and not source else load_protocol(source)
            self._values, self._questions = protocol.model_dump(), list(protocol.questions)
            self._sheet.setText(source.name if isinstance(source, Path) else _COLUMNS)
            self._is_example = source in _STARTS.values()
            self._show_settings(protocol)

        self._load(read)

    def use_questions(self, path: Path) -> None:
        def read() -> None:
            self._questions = read_questions(path)
            self._sheet.setText(path.name)
            if self._is_example:  # Its fields belong to its own questions.
                self.fields.setChecked(False)
            if named := named_warm_ups(self._questions):
                self.counts["warm_ups"].setValue(named)

        self._load(read)

    def _load(self, read: Callable[[], None]) -> None:
        """After a file is refused, nothing can be saved until another is read."""
        self._refused = True
        try:
            read()
        except (PulseboothError, OSError) as error:
            self._refuse(error)
            self.preview.fill([])
        else:
            self._refused = False
            self._check()

    def _show_settings(self, protocol: Protocol) -> None:
        for key, box in self.counts.items():
            box.setValue(getattr(protocol, key) or 0)
        self.shuffle.setChecked(protocol.shuffle)
        self.fields.setText(", ".join(field.label for field in protocol.fields).replace("&", "&&"))
        self.fields.setChecked(True)
        self._settings.setRowVisible(self.fields, bool(protocol.fields))
        self.baseline.setValue(protocol.baseline_s)
        self.consent_version.setText(protocol.consent_version)
        self.sheet_title.setText(protocol.title)
        self.briefing.setPlainText(protocol.briefing)
        self.base.setValue(protocol.payment.base)
        self.currency.setText(protocol.payment.currency)
        while (old := self._tier_rows.takeAt(0)) and (widget := old.widget()):
            widget.deleteLater()
        self.tiers = []
        for tier in protocol.payment.tiers:
            lies = QSpinBox(suffix="+ lies believed", maximum=100_000, value=tier.lies)
            percent = QSpinBox(suffix="% of base", maximum=100_000, value=tier.percent)
            self.tiers.append((lies, percent))
            for box in (lies, percent):
                box.setMinimumWidth(100)
                box.valueChanged.connect(self._check)
            line = QWidget()
            line.setLayout(row(lies, percent))
            self._tier_rows.addWidget(line)
        if not self.tiers:
            self._tier_rows.addWidget(label("By the claim" if protocol.claim else "None", "muted"))

    def _check(self) -> None:
        if self._refused:
            return
        counts: dict[str, Any] = {key: box.value() for key, box in self.counts.items()}
        tiers = [{"lies": lies.value(), "percent": percent.value()} for lies, percent in self.tiers]
        payment = {"base": self.base.value(), "currency": self.currency.text().strip(), "tiers": tiers}
        values = self._values | counts
        values |= {"asked": counts["asked"] or None, "shuffle": self.shuffle.isChecked()}
        values |= {"baseline_s": self.baseline.value(), "questions": self._questions}
        values |= {"consent_version": self.consent_version.text(), "briefing": self.briefing.toPlainText()}
        values |= {"title": self.sheet_title.text()}
        values |= {} if self.fields.isChecked() else {"fields": []}
        warm_ups, others = split_warm_ups(self._questions, counts["warm_ups"])
        self.preview.fill(
            _cells(q, place < len(warm_ups)) for place, q in enumerate((warm_ups + others)[:_PREVIEWED])
        )
        try:
            self._protocol = parse_protocol(values | {"payment": values["payment"] | payment}, "The protocol")
        except PulseboothError as error:
            self._refuse(error)
        else:
            paid, cautions = payment_range(self._protocol) or "nothing", self._protocol.cautions
            summary = f"Each subject gets {self._protocol.summary}.\nThey are paid {paid}."
            show_text(self.message, " ".join([summary, *cautions]), "warning" if cautions else "muted")
            self.save_button.setEnabled(True)

    def _refuse(self, error: Exception) -> None:
        self._protocol = None
        show_text(self.message, describe(error), "bad")
        self.save_button.setEnabled(False)

    def _browse(self) -> None:
        if folder := choose_folder(self, "Where the study’s folder goes", Path(self.place.text())):
            self.place.setText(str(folder))

    def _choose_protocol(self) -> None:
        if path := choose_file(self, "Protocol", "Protocols (*.toml)"):
            self.use_protocol(path)

    def _choose_sheet(self) -> None:
        kinds = "Sheets with id, category and text (*.csv *.xlsx *.tsv *.txt)"
        if path := choose_file(self, "Questions", kinds, self._near):
            self._near = path.parent
            self.use_questions(path)

    def _save(self) -> None:
        assert self._protocol
        if study := self._study:
            study.revise(self._protocol)
        else:
            study = Study.create(self._new_folder(), self._protocol, self.name.text(), demo=self._demo)
        self.saved.emit(study.folder)

    def _new_folder(self) -> Path:
        name = "".join(sign if sign.isalnum() else " " for sign in self.name.text()).split()
        place = Path(self.place.text().strip()).expanduser()
        if not name:
            raise PulseboothError("Give the study a name.")
        if not place.is_absolute() or not place.is_dir():
            raise PulseboothError(f"There is no folder {place}. Choose one with Browse.")
        return place / "-".join(name)


def _cells(question: Question, warm_up: bool) -> list[Cell]:
    category = ("warm-up", theme.CAMERA) if warm_up else question.category
    return [question.id, category, " ".join(question.text.split())]
