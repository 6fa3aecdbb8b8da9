"""What each action of `pulsebooth study` does and prints."""

from argparse import Namespace

from pulsebooth.app.cli.arguments import prepare_out
from pulsebooth.app.cli.output import print_json
from pulsebooth.pipeline.core.errors import UsageError
from pulsebooth.pipeline.interview.copies import copies
from pulsebooth.pipeline.interview.protocol import load_protocol, parse_protocol, save_protocol
from pulsebooth.pipeline.interview.questions import read_questions
from pulsebooth.pipeline.interview.session import QUALITY_WORDS
from pulsebooth.pipeline.interview.study import Study


def run_create(args: Namespace) -> None:
    study = Study.create(args.study, load_protocol(args.protocol, args.questions), args.name)
    print(f"Created {study.folder}: {study.protocol().summary}")


def run_revise(args: Namespace) -> None:
    study = Study(args.study)
    if args.protocol:
        protocol = load_protocol(args.protocol, args.questions)
    elif args.questions:
        values = study.protocol().model_dump() | {"questions": read_questions(args.questions)}
        protocol = parse_protocol(values, f"The protocol with {args.questions}")
    else:
        raise UsageError("Give --protocol, --questions or both.")
    with study.lock():
        print(f"New subjects get version {study.revise(protocol)}: {protocol.summary}")


def run_protocol(args: Namespace) -> None:
    prepare_out(args.out, args.study, force=args.force)
    save_protocol(Study(args.study).protocol(), args.out)
    print(args.out)


def run_list(args: Namespace) -> None:
    study = Study(args.study)
    sessions = study.sessions()
    remaining = [copy for copy in copies(study) if copy.erased]
    if args.json:
        print_json({"name": study.name, "sessions": sessions, "copies_of_erased": remaining})
        return
    print(f"{study.name}, protocol version {study.protocol_version}: {study.protocol().summary}")
    for session in sessions:
        state = f"{session.state:11}  {session.verdict or '-':8}"
        print(f"{session.subject:12} {session.id}  {state}  {session.to_do and 'to do: ' + session.to_do}")
    for copy in remaining:
        print(f"Erased here, but still in the {copy}")


def run_history(args: Namespace) -> None:
    study = Study(args.study)
    session = study.session(args.subject)
    entries, copied = study.history(session.id), copies(study, session.id)
    if args.json:
        print_json({"history": [{"date": date, "text": text} for date, text in entries], "copies": copied})
    else:
        print(
            *(f"{date}  {text}" for date, text in entries), *(f"In the {copy}" for copy in copied), sep="\n"
        )


def run_answers(args: Namespace) -> None:
    from pulsebooth.pipeline.derive.answers.table import write_answers

    study = Study(args.study)
    rows = write_answers(study, study.session(args.subject).id).to_pylist()
    if args.json:
        print_json({"verdict": study.session(args.subject).verdict, "answers": rows})
        return
    for row in rows:
        quality = QUALITY_WORDS.get(row["quality"], "")
        print(f"{row['number']:3} {row['question']:8} {row['status']:11} {quality:16} {row['faults'] or ''}")


def run_correct(args: Namespace) -> None:
    study = Study(args.study)
    with study.lock():
        study.correct_subject(study.session(args.subject).id, args.to, args.reason)


def run_withdraw(args: Namespace) -> None:
    study = Study(args.study)
    with study.lock():
        session = study.session(args.subject)
        remaining = study.withdraw(session.id, erasing=args.erase)
    print(f"{session.subject} {'is erased' if args.erase else 'will not be recorded or shared'}.")
    for copy in remaining:
        print(f"Still to deal with: the {copy}")
