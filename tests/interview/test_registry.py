import json
import shutil
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from pulsebooth.app.cli import main
from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.interview.copies import copies, record_copy
from pulsebooth.pipeline.interview.erasure import erase, erased
from pulsebooth.pipeline.interview.protocol import load_protocol
from pulsebooth.pipeline.interview.study import Study
from pulsebooth.pipeline.interview.subjects import Consent

AGREED = Consent(record=True, share=True)


@pytest.fixture
def study(tmp_path):
    return Study.create(tmp_path / "study", load_protocol("ddpm"))


def with_a_file(study, subject, **choices):
    session = study.register(AGREED, choices, subject)
    with study.new_take(session.id) as take:
        take.mkdir()
        (take / "manifest.json").write_text("{}", encoding="utf-8")
    return session


def test_nobody_is_registered_or_recorded_without_consent(study):
    with pytest.raises(PulseboothError, match="not agreed to be recorded"):
        study.register(Consent(record=False, share=True))
    assert study.sessions() == []
    session = study.register(AGREED)
    study.withdraw(session.id)
    for session_id in (session.id, "0123456789ab"):
        with pytest.raises(PulseboothError, match=r"no consent|no subject"), study.new_take(session_id):
            pass
    assert not (study.folder / "sessions").exists()


@pytest.mark.parametrize("again", ["S-017", " s-017 ", "s 017", "S017", "S_17"])
def test_an_id_cannot_be_used_twice_in_any_spelling(study, again):
    first = study.register(AGREED, subject="S-017")
    assignment = study.assignment(first.id)
    with pytest.raises(PulseboothError, match="S-017 is already registered"):
        study.register(AGREED, subject=again)
    assert Study(study.folder).assignment(study.session(again).id) == assignment


@pytest.mark.parametrize("typed", ["Jane Doe", "", "../1", "=1+1"])
def test_a_name_is_not_an_id(study, typed):
    with pytest.raises(PulseboothError, match="never a name"):
        study.register(AGREED, subject=typed)


def test_the_assignment_does_not_follow_from_the_id(study, tmp_path):
    other = Study.create(tmp_path / "other", study.protocol())
    first, second = (s.assignment(s.register(AGREED, subject="S-1").id) for s in (study, other))
    assert first != second


def test_only_sharing_subjects_of_a_real_study_may_be_released(study, tmp_path):
    demo = Study.create(tmp_path / "demo", study.protocol(), demo=True)
    study.withdraw(study.register(AGREED).id)
    study.register(Consent(record=True))
    study.register(AGREED, rehearsal=True)
    study.register(AGREED, {"age": "20-29"})
    assert [session.shareable for session in study.sessions()] == [False, False, False, True]
    assert study.sessions()[-1].demographics == {
        "age": "20-29",
        "gender": None,
        "ethnicity": None,
        "race": None,
    }
    assert not demo.register(AGREED).shareable


def test_a_revised_protocol_leaves_registered_subjects_as_they_were(study, tmp_path):
    before = study.register(AGREED)
    (tmp_path / "q.csv").write_text(
        "id,category,text\n" + "".join(f"{n},c,Q{n}?\n" for n in range(12)), "utf-8"
    )
    assert main(["study", "revise", str(study.folder), "--questions", str(tmp_path / "q.csv")]) == 0
    after = study.register(AGREED)
    assert (before.protocol_version, len(study.script(before.id))) == (1, 24)
    assert (after.protocol_version, len(study.script(after.id))) == (2, 12)


def test_create_fits_an_example_to_the_sheet_and_says_what_it_keeps(tmp_path, capsys):
    sheet = tmp_path / "q.csv"
    sheet.write_text("id,category,text\na,x,A?\nb,x,B?\nc,x,C?\nw,Warm-up,W?", encoding="utf-8")
    assert main(["study", "create", str(tmp_path / "own"), "--questions", str(sheet), "--lies", "2"]) == 0
    protocol = Study(tmp_path / "own").protocol()
    assert (protocol.warm_ups, protocol.lies, protocol.fields) == (1, 2, ())
    printed = capsys.readouterr().out
    assert "Payment: 10.00 USD" in printed
    assert "Nobody can earn a bonus from 5 lies" in printed

    assert main(["study", "revise", str(tmp_path / "own"), "--warm-ups", "2"]) == 0
    assert "The first ordinary question is used to warm up" in capsys.readouterr().out


def test_the_survey_comes_after_the_ratings_are_locked_and_leaves_the_labels_alone(study):
    session = with_a_file(study, "S-1")
    lie = next(item for item in study.assignment(session.id) if item.assigned == "lie")
    with pytest.raises(PulseboothError, match="after the interview"):
        study.submit_survey(session.id, {}, {})
    study.end_interview(session.id)
    with pytest.raises(PulseboothError, match="is over"), study.new_take(session.id):
        pass
    study.submit_survey(session.id, {lie.question.id: False}, {})
    stored = study.assignment(session.id)[lie.number - 1]
    assert (stored.assigned, stored.followed, stored.reported) == ("lie", False, "truth")
    with pytest.raises(PulseboothError, match="taken once"):
        study.submit_survey(session.id, {lie.question.id: True}, {})


def test_correcting_an_id_is_audited_and_moves_no_file(study, capsys):
    session = with_a_file(study, "S-1")
    study.register(AGREED, subject="S-2")
    files = sorted(session.folder.rglob("*"))
    correct = ["study", "correct", str(study.folder), "s1", "--reason", "typo", "--to"]
    assert main([*correct, "S-02"]) == 1
    assert main([*correct, "S-3"]) == 0
    assert main(["study", "history", str(study.folder), "S-3"]) == 0
    assert "from S-1 to S-3: typo" in capsys.readouterr().out
    assert sorted(study.session("S-3").folder.rglob("*")) == files


def test_erasure_leaves_no_file_or_registry_page_and_lists_the_copies(study, tmp_path, capsys):
    kept = with_a_file(study, "KEPT-1")
    gone = with_a_file(study, "FIRST-77", race="Filipino")
    study.correct_subject(gone.id, "SECOND-88", "misheard")
    study.add_note(gone.id, "W1", "mentioned Zanzibar " * 500)
    study.derived.mkdir()
    (study.derived / "features.csv").write_text(gone.id, encoding="utf-8")
    record_copy(study, gone.id, "release", tmp_path / "release", "sub-004")
    record_copy(study, gone.id, "export", gone.folder / "export")

    assert main(["study", "withdraw", str(study.folder), "SECOND-88", "--erase"]) == 0

    stored = b"".join(path.read_bytes() for path in study.folder.rglob("*") if path.is_file())
    for trace in (b"FIRST-77", b"SECOND-88", b"S.E.C.O.N.D", b"Zanzibar", b"misheard", b'"race": "Filipino"'):
        assert trace not in stored
    assert not gone.folder.exists() and not study.derived.exists()
    assert len(study.session(kept.id).takes) == 1
    assert capsys.readouterr().out.count("Still to deal with") == 1
    assert main(["study", "list", str(study.folder), "--json"]) == 0
    listed = json.loads(capsys.readouterr().out)
    assert [session["subject"] for session in listed["sessions"]] == ["KEPT-1"]
    assert [copy["alias"] for copy in listed["copies_of_erased"]] == ["sub-004"]


def test_an_old_copy_of_the_whole_study_does_not_bring_a_subject_back(study, tmp_path):
    gone = with_a_file(study, "S-1")
    shutil.copytree(study.folder, tmp_path / "restored")
    erase(study, gone.id)
    restored = Study(tmp_path / "restored")
    assert (restored.sessions(), erased(restored)) == ([], {gone.id})
    assert not restored.session_folder(gone.id).exists()


def test_restored_takes_are_erased_again_on_another_machine(study, tmp_path, monkeypatch):
    gone = with_a_file(study, "S-1")
    shutil.copytree(gone.folder, tmp_path / "backup")
    erase(study, gone.id)
    monkeypatch.setenv("PULSEBOOTH_HOME", str(tmp_path / "another home"))
    shutil.copytree(tmp_path / "backup", gone.folder)
    Study(study.folder)
    assert not gone.folder.exists()


def test_a_second_instance_cannot_take_the_study(study):
    session = study.register(AGREED)
    command = [
        sys.executable,
        "-m",
        "pulsebooth.app",
        "study",
        "withdraw",
        study.folder,
        session.id,
        "--erase",
    ]
    with study.lock():
        second = subprocess.run(command, capture_output=True, text=True)
    assert second.returncode == 1
    assert "open in another Pulsebooth" in second.stderr
    assert study.session(session.id) == session


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no mode bits")
def test_only_the_owner_can_read_a_study(study, tmp_path):
    session = with_a_file(study, "S-1")
    study.snapshot(tmp_path / "copy.sqlite")
    for path in (study.folder, study.folder / "registry.sqlite", session.folder, tmp_path / "copy.sqlite"):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0


def test_a_newer_or_damaged_registry_is_refused_and_left_alone(study):
    path = study.folder / "registry.sqlite"
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 2")
    newer = path.read_bytes()
    for content, message in (
        (newer, "newer Pulsebooth"),
        (b"?" * 5000, "from a backup"),
        (b"", "from a backup"),
    ):
        path.write_bytes(content)
        with pytest.raises(PulseboothError, match=message):
            Study(study.folder)
        assert path.read_bytes() == content


def test_a_registry_of_version_1_still_opens(tmp_path):
    shutil.copy(Path(__file__).with_name("samples") / "registry-1.sqlite", tmp_path / "registry.sqlite")
    study = Study(tmp_path)
    first, second = study.sessions()
    assert (study.name, first.subject, first.state, first.backed_up) == ("Sample", "S-01A", "complete", True)
    assert (first.consent, first.demographics["age"]) == (Consent(True, True, False, "1"), "30-39")
    assert [(i.question.id, i.assigned, i.followed, i.convincing) for i in study.assignment(first.id)] == [
        ("W1", "truth", True, None),
        ("S1", "truth", True, None),
        ("P1", "lie", True, 4),
        ("E1", "lie", False, None),
    ]
    assert study.corrections(first.id) == {"W1": {"answer_start_s": 2.5}}
    assert "Note at W1: A door slammed" in [text for _, text in study.history(first.id)]
    assert study.protocol(second.protocol_version).claim.payouts["5"] == 5
    assert erased(study) == {"d9d9222b3b09"}
    assert [copy.alias for copy in copies(study) if copy.erased] == ["sub-002"]
    assert study.register(AGREED).protocol_version == 2


def test_a_study_is_never_made_over_existing_files(study):
    assert main(["study", "create", str(study.folder), "--protocol", "dice"]) == 1
    assert Study(study.folder).protocol().lies == 9
