"""A study's protocol: its questions, and every count, scale, field and payment rule."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import Field, model_validator

from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.files import replace_text
from pulsebooth.pipeline.core.validation import Settings, read_toml, validate
from pulsebooth.pipeline.interview.questions import Question, read_questions

FORMAT = 1
EXAMPLES = {path.stem: path for path in sorted(Path(__file__).with_name("protocols").glob("*.toml"))}
NO_OUTCOME = "none"
"""The actual outcome of a subject who claimed one without playing, such as a die never rolled."""

Count = Annotated[int, Field(ge=0)]
Amount = Annotated[float, Field(ge=0)]
Scale = Annotated[tuple[str, ...], Field(max_length=9)]  # Each point has a digit key.


class Choice(Settings):
    """One field of the registration form. There is no free text, so a name has nowhere to go."""

    key: Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]
    label: str
    options: Annotated[tuple[str, ...], Field(min_length=1)]


def _choice(key: str, options: str) -> Choice:
    return Choice(key=key, label=key.capitalize(), options=tuple(options.split(", ")))


DEMOGRAPHICS = (
    _choice("age", "18-19, 20-29, 30-39, 40-49, 50-59, 60+"),
    _choice("gender", "Female, Male, Nonbinary, Other"),
    _choice("ethnicity", "Hispanic or Latino, Not Hispanic or Latino"),
    _choice("race", "African American, Asian Indian, Chinese, Filipino, White, More than one, Other"),
)


class Tier(Settings):
    lies: Count
    percent: Count


class Payment(Settings):
    base: Amount = 0
    currency: str = ""
    tiers: tuple[Tier, ...] = ()
    count_unfollowed: bool = False
    count_unanswered: bool = False


class Claim(Settings):
    """A question whose answer is the subject's own choice, and is paid by what they claim."""

    question: str
    payouts: Annotated[dict[str, Amount], Field(min_length=2)]


class Protocol(Settings):
    format: int = FORMAT
    title: str = "Interview"
    consent_version: str = "1"
    withdrawal: Literal["erase", "keep"] = "erase"
    briefing: str = ""
    baseline_s: Annotated[int, Field(ge=0, le=3600)] = 30
    warm_ups: Count = 0
    asked: Annotated[int, Field(ge=1)] | None = None
    lies: Count = 0
    shuffle: bool = True
    revealed_categories: tuple[str, ...] = ()
    belief_scale: Scale = (
        "Certainly deceptive",
        "Probably deceptive",
        "Cannot tell",
        "Probably honest",
        "Certainly honest",
    )
    believed_from: Annotated[int, Field(ge=1)] = 4
    convincing_scale: Scale = ("Not at all", "Hardly", "Somewhat", "Mostly", "Completely")
    demographics: tuple[Choice, ...] = DEMOGRAPHICS
    fields: tuple[Choice, ...] = ()
    payment: Payment = Payment()
    claim: Claim | None = None
    questions: Annotated[tuple[Question, ...], Field(min_length=1)]

    @property
    def main_count(self) -> int:
        """How many questions each subject is asked after the warm-ups."""
        return len(self.questions) - self.warm_ups if self.asked is None else self.asked

    @property
    def has_survey(self) -> bool:
        return bool(self.lies or self.claim)

    @property
    def summary(self) -> str:
        warm_ups = f"{_counted(self.warm_ups, 'warm-up', 'warm-ups')}, then " if self.warm_ups else ""
        questions = _counted(
            self.main_count, "question", "shuffled questions" if self.shuffle else "questions"
        )
        return f"{warm_ups}{questions} with {_counted(self.lies, 'assigned lie', 'assigned lies')}"

    @property
    def bonuses(self) -> list[Tier]:
        """The tiers that pay something and can be reached, lowest first."""
        tiers = self.payment.tiers if self.lies and self.payment.base else ()
        return sorted((tier for tier in tiers if tier.lies <= self.lies), key=lambda tier: tier.lies)

    @property
    def cautions(self) -> list[str]:
        """What is allowed but easily not meant, as sentences."""
        cautions = []
        if (unnamed := self.warm_ups - named_warm_ups(self.questions)) > 0:
            first = "ordinary question is" if unnamed == 1 else f"{unnamed} ordinary questions are"
            cautions.append(f"The first {first} used to warm up: always honest, and not analysed.")
        beyond = [tier.lies for tier in self.payment.tiers if tier.lies > self.lies]
        if beyond and self.lies and self.payment.base:
            cautions.append(f"Nobody can earn a bonus from {min(beyond)} lies.")
        return cautions

    @property
    def planned_s(self) -> float:
        """A generous length for one interview: 20 minutes for 24 questions."""
        return self.baseline_s + 50 * (self.warm_ups + self.main_count)

    def reveals(self, question: Question) -> bool:
        return question.category.casefold() in {category.casefold() for category in self.revealed_categories}

    @model_validator(mode="after")
    def _check(self) -> Self:
        ids = {question.id for question in self.questions}
        keys = [choice.key for choice in self.demographics + self.fields]
        needed = self.warm_ups + (self.lies if self.asked is None else self.asked)
        if len(ids) < len(self.questions) or len(set(keys)) < len(keys):
            raise ValueError("two questions have the same id, or two fields the same key")
        if needed > len(ids):
            wanted = ("lie", "lies") if self.asked is None else ("further question", "further questions")
            raise ValueError(
                f"{_counted(self.warm_ups, 'warm-up', 'warm-ups')} and "
                f"{_counted(needed - self.warm_ups, *wanted)} need {needed} questions, "
                f"but there are {len(ids)}: too many {wanted[1]} or warm-ups"
            )
        if self.lies > self.main_count:
            raise ValueError(f"lies is {self.lies}, but only {self.main_count} questions are asked")
        if self.belief_scale and self.believed_from > len(self.belief_scale):
            raise ValueError(f"believed_from is past the {len(self.belief_scale)} points of belief_scale")
        if self.lies and self.payment.tiers and not self.belief_scale:
            raise ValueError("payment.tiers count believed lies, so they need a belief_scale")
        if self.claim and self.claim.question not in ids:
            raise ValueError(f"claim.question is {self.claim.question!r}, but no question has that id")
        if self.claim and (self.lies or self.asked is not None):
            raise ValueError("a protocol with a claim asks every question and assigns no lies")
        return self


def is_warm_up(question: Question) -> bool:
    return bool(re.fullmatch(r"(?i)warm[\W_]?ups?", question.category))


def named_warm_ups(questions: Sequence[Question]) -> int:
    return sum(map(is_warm_up, questions))


def split_warm_ups(questions: Sequence[Question], count: int) -> tuple[list[Question], list[Question]]:
    """The first `count` questions and the rest. A category named "warm-up" goes first, wherever it stands."""
    ordered = sorted(questions, key=lambda question: not is_warm_up(question))
    return ordered[:count], ordered[count:]


def _counted(count: int, one: str, many: str) -> str:
    return f"{count or 'no'} {one if count == 1 else many}"


def parse_protocol(values: dict[str, Any], where: str) -> Protocol:
    if isinstance(values.get("format"), int) and values["format"] > FORMAT:
        raise PulseboothError(f"{where} was written by a newer Pulsebooth. Update Pulsebooth to open it.")
    return validate(Protocol, values, where)


def load_protocol(source: str | Path, questions: Path | None = None, **settings: object) -> Protocol:
    """Read an example by name, or a TOML file. `questions` and `settings` replace its own.

    An example's fields belong to its own questions, and its warm-ups give way to those that a sheet names.
    """
    path = EXAMPLES.get(str(source), Path(source))
    if not path.is_file():
        raise PulseboothError(f"There is no protocol {source}. Give a TOML file or {', '.join(EXAMPLES)}.")
    values: dict[str, Any] = read_toml(path)
    if questions is not None:
        values["questions"] = sheet = read_questions(questions)
        if str(source) in EXAMPLES:
            values |= {"fields": (), "warm_ups": named_warm_ups(sheet) or values.get("warm_ups", 0)}
    elif isinstance(values.get("questions"), str):
        values["questions"] = read_questions(path.parent / values["questions"])
    return parse_protocol(values | settings, f"Protocol {source}")


def save_protocol(protocol: Protocol, path: Path) -> None:
    """Write every setting and question as one TOML file that `load_protocol` reads back."""
    replace_text(path, tomli_w.dumps(protocol.model_dump(exclude_none=True)))
