"""What each action of `pulsebooth study` does and prints."""

from argparse import Namespace

from pulsebooth.app.cli.arguments import prepare_out
from pulsebooth.app.cli.output import print_json
from pulsebooth.pipeline.core.errors import UsageError
from pulsebooth.pipeline.interview.copies import copies
from pulsebooth.pipeline.interview.payment import payment_range
from pulsebooth.pipeline.interview.protocol import Protocol, load_protocol, parse_protocol, save_protocol
from pulsebooth.pipeline.interview.questions import read_questions
from pulsebooth.pipeline.interview.session import QUALITY_WORDS
from pulsebooth.pipeline.interview.study import Study


def run_create(args: Namespace) -> None:
    protocol = load_protocol(args.protocol, args.questions, **_counts(args))
    study = Study.create(args.study, protocol, args.name)
    print(f"Created {study.folder}: {protocol.summary}")
    _print_terms(protocol)


def run_revise(args: Namespace) -> None:
    study = Study(args.study)
    if args.protocol:
        protocol = load_protocol(args.protocol, args.questions, **_counts(args))
    elif args.questions or _counts(args):
        questions = {"questions": read_questions(args.questions)} if args.questions else {}
        protocol = parse_protocol(study.protocol().model_dump() | questions | _counts(args), "The protocol")
    else:
        raise UsageError("Give --protocol, --questions, --warm-ups or --lies.")
    with study.lock():
        print(f"New subjects get version {study.revise(protocol)}: {protocol.summary}")
    _print_terms(protocol)


def _counts(args: Namespace) -> dict[str, int]:
    return {key: count for key in ("warm_ups", "lies") if (count := getattr(args, key)) is not None}


def _print_terms(protocol: Protocol) -> None:
    """What the subject will meet, since an example's settings stay when its questions are replaced."""
    bonuses = [f"{tier.percent}% of the base with {tier.lies} or more" for tier in protocol.bonuses]
    terms = {
        "Title on the sheets": protocol.title,
        "Resting baseline": f"{protocol.baseline_s} s",
        "Payment": payment_range(protocol) or "none",
        "Believed lies pay": ", ".join(bonuses),
        "Also recorded": ", ".join(field.label for field in protocol.fields),
    }
    print(*(f"  {name}: {text}" for name, text in terms.items() if text), *protocol.cautions, sep="\n")
    print("To change these, use Protocol in the window, or `study protocol` and then `study revise`.")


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
    print(f"{args.subject} is now {study.session(args.to).subject}.")


def run_withdraw(args: Namespace) -> None:
    study = Study(args.study)
    with study.lock():
        session = study.session(args.subject)
        remaining = study.withdraw(session.id, erasing=args.erase)
    print(f"{session.subject} {'is erased' if args.erase else 'will not be recorded or shared'}.")
    for copy in remaining:
        print(f"Still to deal with: the {copy}")
