"""A study, with every change that a session goes through from registration to withdrawal."""

import itertools
import json
import math
import random
import secrets
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.interview.assignment import draw
from pulsebooth.pipeline.interview.copies import Copy, copies, outdate_backups
from pulsebooth.pipeline.interview.erasure import erase, finish_erasures
from pulsebooth.pipeline.interview.progression import BOUNDARIES
from pulsebooth.pipeline.interview.protocol import NO_OUTCOME, Choice, Protocol
from pulsebooth.pipeline.interview.records import Records
from pulsebooth.pipeline.interview.registry import REGISTRY, audit, create_registry, now
from pulsebooth.pipeline.interview.session import Quality, Session
from pulsebooth.pipeline.interview.subjects import Consent, clean_pseudonym, new_pseudonym, pseudonym_key


class Study(Records):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        finish_erasures(self)

    @classmethod
    def create(cls, folder: Path, protocol: Protocol, name: str = "", *, demo: bool = False) -> Self:
        """Every session of a `demo` study is a rehearsal, which no release takes."""
        create_registry(folder, name.strip() or folder.resolve().name, protocol.model_dump_json(), demo=demo)
        return cls(folder)

    def revise(self, protocol: Protocol) -> int:
        """Store a new version for the subjects registered from now on, and return its number."""
        if protocol != self.protocol():
            with self.connect(write=True) as db:
                added = db.execute(
                    "INSERT INTO protocols VALUES (NULL, ?, ?)", (now(), protocol.model_dump_json())
                )
                audit(db, None, f"Revised the protocol to version {added.lastrowid}")
        return self.protocol_version

    def free_pseudonym(self) -> str:
        with self.connect() as db:
            return next(name for name in iter(new_pseudonym, None) if not _holder(db, name))

    def register(
        self,
        consent: Consent,
        choices: Mapping[str, str | None] | None = None,
        subject: str | None = None,
        *,
        rehearsal: bool = False,
        rng: random.Random | None = None,
    ) -> Session:
        """Store consent and the form's `choices`, and draw the assignment, once and for all."""
        if not consent.record:
            raise PulseboothError("A subject who has not agreed to be recorded cannot be registered.")
        version = self.protocol_version
        protocol = self.protocol(version)
        subject = self.free_pseudonym() if subject is None else clean_pseudonym(subject)
        session_id = secrets.token_hex(6)
        values = {
            "id": session_id,
            "subject": subject,
            "subject_key": pseudonym_key(subject),
            "protocol_version": version,
            "registered": now(),
            "consent_version": consent.version or protocol.consent_version,
            "may_record": consent.record,
            "may_share": consent.share,
            "may_publish_images": consent.publish_images,
            "demographics": _chosen(protocol.demographics, choices or {}),
            "fields": _chosen(protocol.fields, choices or {}),
            "rehearsal": rehearsal or self.demo,
        }
        items = draw(protocol, rng or random.SystemRandom())
        with self.connect(write=True) as db:
            _check_free(db, subject, session_id)
            db.execute(f"INSERT INTO sessions ({', '.join(values)}) VALUES (:{', :'.join(values)})", values)
            db.executemany(
                "INSERT INTO items VALUES (?, ?, ?, ?, ?, NULL, NULL)",
                [(session_id, item.number, item.question.id, item.warm_up, item.assigned) for item in items],
            )
            audit(db, session_id, f"Registered as {subject} and drew the assignment")
        return self.session(session_id)

    @contextmanager
    def new_take(self, session_id: str, *, blinded: bool = True) -> Iterator[Path]:
        """Check that this subject may be recorded now, and yield the folder in which to start the take."""
        session = self.session(session_id)
        if session.withdrawn or not session.consent.record:
            raise PulseboothError(
                f"{session.subject} has no consent to record on file, so nothing is recorded."
            )
        if session.ended:
            raise PulseboothError(f"The interview of {session.subject} is over. Register the next subject.")
        for folder in (session.folder.parent, session.folder):
            folder.mkdir(mode=0o700, exist_ok=True)
        folders = (session.folder / f"take-{number:02}" for number in itertools.count(len(session.takes) + 1))
        take = next(folder for folder in folders if not folder.exists())
        # Stored first, so that no take exists that the registry does not expect.
        action = (
            f"Began {take.name}, {'blinded' if blinded else 'unblinded: the interviewer sees the vitals'}"
        )
        with self.connect(write=True) as db:
            _update(db, session_id, action, state="interrupted", blinded=blinded and session.blinded)
            outdate_backups(db, session_id)
        try:
            yield take
        except PulseboothError, OSError:
            self._change(
                session_id, f"Could not start {take.name}", state=session.state, blinded=session.blinded
            )
            raise

    def end_interview(self, session_id: str) -> None:
        """From here on there are no more takes, so the interviewer's ratings are locked."""
        session = self.session(session_id)
        if session.state == "registered":
            raise PulseboothError(f"The interview of {session.subject} has not begun, so it cannot be ended.")
        if not session.ended:
            survey = self.protocol(session.protocol_version).has_survey
            self._change(session_id, "Ended the interview", state="recorded" if survey else "complete")

    def submit_survey(
        self,
        session_id: str,
        followed: Mapping[str, bool | None],
        convincing: Mapping[str, int | None],
        claimed: str | None = None,
    ) -> None:
        """Store the subject's own account, by question id. The assigned labels stay as they are."""
        session = self.session(session_id)
        protocol = self.protocol(session.protocol_version)
        if session.state != "recorded":
            raise PulseboothError("The survey is taken once, after the interview has been ended.")
        if not set(convincing.values()) <= {None, *range(1, len(protocol.convincing_scale) + 1)}:
            raise PulseboothError(f"Rate each lie from 1 to {len(protocol.convincing_scale)}.")
        _check_outcome(protocol, claimed)
        with self.connect(write=True) as db:
            db.executemany(
                "UPDATE items SET followed = ?, convincing = ? WHERE session = ? AND question = ?",
                [
                    (followed.get(key), convincing.get(key), session_id, key)
                    for key in {*followed, *convincing}
                ],
            )
            _update(db, session_id, "Took the survey", state="complete", claimed=claimed)

    def set_actual(self, session_id: str, actual: str) -> None:
        """Store what really happened where the subject made a claim, such as the number on the die."""
        protocol = self.protocol(self.session(session_id).protocol_version)
        _check_outcome(protocol, actual, NO_OUTCOME)
        self._change(session_id, "Entered the actual outcome", actual=actual)

    def unblind(self, session_id: str, reason: str) -> None:
        """Record that the interviewer saw the assignment or the vitals."""
        self._change(session_id, f"Unblinded: {_given(reason)}", blinded=False)

    def change_consent(self, session_id: str, reason: str, *, share: bool, publish_images: bool) -> None:
        """Follow a new signed form, or put right a box that was ticked wrongly."""
        permissions = f"{'' if share else 'no '}sharing, {'' if publish_images else 'no '}pictures"
        action = f"Changed the consent to {permissions}: {_given(reason)}"
        self._change(session_id, action, may_share=share, may_publish_images=publish_images)

    def correct_subject(self, session_id: str, subject: str, reason: str) -> None:
        """Give the session another pseudonym. No file changes, because none holds it."""
        subject = clean_pseudonym(subject)
        action = (
            f"Corrected the subject id from {self.session(session_id).subject} to {subject}: {_given(reason)}"
        )
        with self.connect(write=True) as db:
            _check_free(db, subject, session_id)
            _update(db, session_id, action, subject=subject, subject_key=pseudonym_key(subject))

    def withdraw(self, session_id: str, *, erasing: bool = False) -> list[Copy]:
        """Stop all recording and sharing, or erase everything. Returns the copies to delete or recall."""
        if erasing:
            return erase(self, session_id)
        self._change(session_id, "Withdrew: no more recording or sharing", withdrawn=True)
        return [copy for copy in copies(self, session_id) if "backup" not in copy.kind]

    def mark_reviewed(self, session_id: str) -> None:
        self._change(session_id, "Reviewed", reviewed=True)

    def set_verdict(self, session_id: str, verdict: Quality | None) -> None:
        with self.connect(write=True) as db:
            db.execute("UPDATE sessions SET verdict = ? WHERE id = ?", (verdict, session_id))

    def correct_times(self, session_id: str, question_id: str, **times_s: float | None) -> None:
        """Move an answer's `BOUNDARIES`, on its take's clock. None goes back to the original mark."""
        if not set(times_s) <= set(BOUNDARIES) or not all(math.isfinite(t or 0) for t in times_s.values()):
            raise PulseboothError(f"Only {', '.join(BOUNDARIES)} can be corrected, to a number of seconds.")
        with self.connect(write=True) as db:
            changes = ", ".join(f"{key} {'reset' if t is None else f'{t:.3f}'}" for key, t in times_s.items())
            _update(db, session_id, f"Corrected question {question_id}: {changes}")
            for boundary, t_s in times_s.items():
                key = (session_id, question_id, boundary)
                db.execute("DELETE FROM corrections WHERE (session, question, boundary) = (?, ?, ?)", key)
                if t_s is not None:
                    db.execute("INSERT INTO corrections VALUES (?, ?, ?, ?)", (*key, float(t_s)))

    def add_note(self, session_id: str, question_id: str | None, text: str) -> None:
        """Notes may name people, so they stay here and out of the take."""
        with self.connect(write=True) as db:
            db.execute("INSERT INTO notes VALUES (?, ?, ?, ?)", (session_id, now(), question_id, text))

    def _change(self, session_id: str, action: str, **columns: object) -> None:
        with self.connect(write=True) as db:
            _update(db, session_id, action, **columns)


def find_session(take: Path) -> tuple[Study, Session] | None:
    """The study and session that a take's folder lies in; None for a take on its own."""
    session_folder = take.resolve().parent
    study_folder = session_folder.parent.parent
    if session_folder.parent.name != "sessions" or not (study_folder / REGISTRY).is_file():
        return None
    study = Study(study_folder)
    return study, study.session(session_folder.name)


def _update(db: sqlite3.Connection, session_id: str, action: str, **columns: object) -> None:
    settings = "".join(f"{column} = :{column}, " for column in columns)
    statement = f"UPDATE sessions SET {settings}revision = revision + 1 WHERE id = :id"
    if not db.execute(statement, columns | {"id": session_id}).rowcount:
        raise PulseboothError(f"The study has no session {session_id}. Check the id in its overview.")
    audit(db, session_id, action)


def _given(reason: str) -> str:
    if not reason.strip():
        raise PulseboothError("Give the reason; it goes into the audit trail.")
    return reason.strip()


def _holder(db: sqlite3.Connection, subject: str) -> sqlite3.Row | None:
    query = db.execute("SELECT id, subject FROM sessions WHERE subject_key = ?", (pseudonym_key(subject),))
    row: sqlite3.Row | None = query.fetchone()
    return row


def _check_free(db: sqlite3.Connection, subject: str, session_id: str) -> None:
    if (holder := _holder(db, subject)) and holder["id"] != session_id:
        raise PulseboothError(
            f"{holder['subject']} is already registered. Continue that session from the overview, or choose "
            "another id."
        )


def _chosen(fields: Sequence[Choice], choices: Mapping[str, str | None]) -> str:
    for field in fields:
        if choices.get(field.key) not in (None, *field.options):
            raise PulseboothError(f"{field.label} must be one of {', '.join(field.options)}, or left out.")
    return json.dumps({field.key: choices.get(field.key) for field in fields})


def _check_outcome(protocol: Protocol, outcome: str | None, *others: str) -> None:
    if outcome is None:
        return
    if protocol.claim is None:
        raise PulseboothError("This session's protocol has no claim, so there is no outcome to enter.")
    if outcome not in (allowed := (*protocol.claim.payouts, *others)):
        raise PulseboothError(f"The outcome must be one of {', '.join(allowed)}.")
