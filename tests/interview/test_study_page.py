"""The study page's other work, with an engine that runs no rig."""

import pytest
from PySide6.QtPrintSupport import QPrinter
from PySide6.QtWidgets import QLabel, QMessageBox

from pulsebooth.app.engine.engine import Engine
from pulsebooth.app.gui.interview.dialogs import ConsentChange, Correction, Outcome, Withdrawal
from pulsebooth.pipeline.interview.copies import copies, record_copy
from pulsebooth.pipeline.interview.protocol import load_protocol
from pulsebooth.pipeline.interview.study import Study
from pulsebooth.pipeline.interview.subjects import Consent
from tests.interview.finished import interview_marks, record
from tests.interview.operating import Operator, cells, choosing, click


@pytest.fixture
def operator(qtbot):
    with Engine(live=False) as engine:
        operator = Operator(engine)
        operator.window.show_page("Study")
        yield operator
        operator.leave()


def opened(operator, tmp_path, protocol="ddpm"):
    study = Study.create(tmp_path / "study", load_protocol(protocol))
    operator.page.open_study(study.folder)
    return study


def test_imported_questions_are_previewed_and_a_faulty_sheet_cannot_be_used(operator, tmp_path):
    click(operator.step.new_button)
    setup, sheet = operator.step, tmp_path / "q.csv"
    setup.name.setText("../No <b>lies</b>")
    setup.place.setText(str(tmp_path))
    sheet.write_text("id;category;text\n1;a;<i>One</i>?\n2;b;\n", encoding="utf-8")
    setup.use_questions(sheet)
    setup.counts["lies"].setValue(0)
    assert "row 3, column text" in setup.message.text()
    assert not setup.save_button.isEnabled()

    sheet.write_text("id;category;text\n1;a;<i>One</i>?\n2;b;Two?\n", encoding="utf-8")
    setup.use_questions(sheet)
    assert "but there are 2" in setup.message.text()
    setup.counts["warm_ups"].setValue(0)
    assert cells(setup.preview) == [["1", "a", "<i>One</i>?"], ["2", "b", "Two?"]]
    click(setup.save_button)
    protocol = Study(tmp_path / "No-b-lies-b").protocol()
    assert (protocol.lies, len(protocol.questions), operator.step.title.text()) == (0, 2, "../No <b>lies</b>")


def test_the_examples_own_registration_field_can_be_left_out(operator, tmp_path):
    click(operator.step.new_button)
    setup = operator.step
    setup.name.setText("Mine")
    setup.place.setText(str(tmp_path))
    assert "Suitcase" in setup.fields.text()
    setup.fields.setChecked(False)
    click(setup.save_button)
    assert not Study(tmp_path / "Mine").protocol().fields


def test_a_sheet_that_names_its_warm_ups_gets_no_others(operator, tmp_path):
    click(operator.step.new_button)
    setup, sheet = operator.step, tmp_path / "q.csv"
    rows = "".join(f"{number},travel,Where?\n" for number in range(20))
    sheet.write_text(f"id,category,text\n{rows}w,Warm up,Hello?\n", encoding="utf-8")
    setup.use_questions(sheet)
    assert "1 warm-up, then 20 shuffled" in setup.message.text()
    assert not setup.fields.isChecked()
    setup.counts["lies"].setValue(6)
    assert setup.message.text().endswith("Nobody can earn a bonus from 7 lies.")


@pytest.mark.parametrize("protocol", ["ddpm", "dice"])
def test_saving_the_protocol_unchanged_makes_no_new_version(operator, tmp_path, protocol):
    study = opened(operator, tmp_path, protocol)
    for base, version in ((None, 1), (12.5, 2)):
        operator.page.show_setup(study)
        if base:
            operator.step.base.setValue(base)
        click(operator.step.save_button)
        assert study.protocol_version == version


def test_an_id_that_is_taken_is_refused_and_each_sheet_prints_on_one_page(operator, tmp_path):
    study = opened(operator, tmp_path)
    taken = operator.register()
    for paper in operator.step.papers.values():
        printer = QPrinter(QPrinter.PrinterMode.HighResolution)
        printer.setOutputFileName(str(tmp_path / "sheet.pdf"))
        paper.print_(printer)
        assert (tmp_path / "sheet.pdf").read_bytes().count(b"/Type /Page\n") == 1
    operator.page.show_registration()
    assert "10.00 to 20.00 USD" in [each.text() for each in operator.step.terms.findChildren(QLabel)]
    assert not operator.step.record.isChecked()
    click(operator.step.record, operator.step.interviewer)
    operator.step.subject.setText(f" {taken.lower()} ")
    click(operator.step.register_button)
    assert "already registered" in operator.window.findChild(QMessageBox).text()
    assert len(study.sessions()) == 1


def test_an_id_and_a_consent_are_corrected_and_a_subject_erased_from_the_overview(operator, tmp_path):
    study = opened(operator, tmp_path)
    kept, session = (study.register(Consent(record=True), subject=subject) for subject in ("S-1", "S-2"))
    record_copy(study, session.id, "backup", "the shelf disk")
    operator.page.show_overview()
    overview = operator.step
    overview.search.setText("s-2")
    click(overview.details.correct_button)
    dialog = overview.findChild(Correction)
    dialog.subject.setText("S-22")
    click(dialog.apply_button)
    assert "Give the reason" in dialog.refusal.text()
    dialog.reason.setText("typo")
    click(dialog.apply_button)
    assert [row[0] for row in cells(overview.table)] == ["S-22"]
    assert "from S-2 to S-22: typo" in overview.details.history.toPlainText()

    click(overview.details.consent_button)
    dialog = overview.findChild(ConsentChange)
    dialog.reason.setText("missed the box")
    click(dialog.share, dialog.apply_button)
    assert study.session("S-22").consent == Consent(True, True, False, "1")

    (study.derived / "analysis").mkdir(parents=True)
    (study.derived / "analysis/report.html").touch()  # as from an earlier day, or the command
    operator.window.poll()
    analysis = operator.page.analysis
    assert analysis.open_button.isVisible()
    click(overview.details.withdraw_button)
    dialog = overview.findChild(Withdrawal)
    click(dialog.apply_button)
    assert len(study.sessions()) == 2
    dialog.typed.setText("s-22")
    click(dialog.apply_button)
    assert study.sessions() == [kept]
    operator.window.poll()
    assert (analysis.status.text(), analysis.open_button.isVisible()) == ("", False)
    told = operator.window.findChild(QMessageBox)
    assert "the shelf disk" in told.text()
    told.close()
    assert "the shelf disk" in overview.remaining.text()
    with choosing("Yes, all of it"):
        click(overview.dealt_button)
    assert (copies(study), overview.remaining.isVisible()) == ([], False)


def test_the_die_is_claimed_in_the_survey_paid_and_labelled_later(operator, tmp_path):
    study = opened(operator, tmp_path, "dice")
    session = study.register(Consent(record=True))
    with study.new_take(session.id) as take:
        record(take, session.id, 3.5, interview_marks(["roll"]))
    operator.page.continue_session(session.id)
    with choosing("End it"):
        click(operator.verdict().end_button)
    assert operator.verdict().headline.text() == "Usable"
    survey = operator.survey()
    assert not any("Lie" in each.text() for each in survey.findChildren(QLabel))
    click(survey.claimed.buttons["5"], survey.finish_button)
    assert operator.step.amount.text() == "5.00 EUR"
    click(operator.step.done_button)
    assert cells(operator.step.table)[0][-1].startswith("Actual outcome")
    click(operator.step.details.outcome_button)
    dialog = operator.step.findChild(Outcome)
    click(dialog.actual.buttons["1"], dialog.apply_button)
    operator.page.continue_session(session.id)
    operator.verdict()
    assert (study.session(session.id).actual, study.session(session.id).claimed) == ("1", "5")
    operator.page.show_overview()
    click(operator.step.details.review_button)
    assert operator.window.page("Review").isVisible()
