"""What a subject is paid."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pulsebooth.pipeline.interview.assignment import Item
from pulsebooth.pipeline.interview.progression import Answer
from pulsebooth.pipeline.interview.protocol import Protocol


@dataclass(frozen=True, slots=True)
class Payout:
    amount: float
    currency: str
    percent: int  # of the base payment
    successful_lies: int

    def __str__(self) -> str:
        return f"{self.amount:.2f} {self.currency}".strip()


def payment_range(protocol: Protocol) -> str | None:
    """The least and the most that a subject can be paid, in words. None if nothing is paid."""
    rules = protocol.payment
    percents = [100, *(tier.percent for tier in protocol.bonuses)]
    claims = protocol.claim.payouts.values() if protocol.claim else ()
    least = rules.base * min(percents) / 100
    most = rules.base * max(percents) / 100 + max(claims, default=0)
    amounts = f"{least:.2f} to {most:.2f}" if most > least else f"{least:.2f}"
    return f"{amounts} {rules.currency}".strip() if most else None


def payout(
    protocol: Protocol, items: Sequence[Item], answers: Mapping[str, Answer], claimed: str | None = None
) -> Payout:
    """The base payment times the highest tier reached, plus the payout for a claim."""
    rules = protocol.payment

    def succeeded(item: Item) -> bool:
        answer = answers.get(item.question.id, Answer())
        if answer.status != "answered" or answer.belief is None:
            return rules.count_unanswered
        return answer.belief >= protocol.believed_from and (
            item.followed is not False or rules.count_unfollowed
        )

    lies = sum(succeeded(item) for item in items if item.assigned == "lie")
    _, percent = max(
        ((tier.lies, tier.percent) for tier in rules.tiers if lies >= tier.lies), default=(0, 100)
    )
    for_claim = protocol.claim.payouts[claimed] if protocol.claim and claimed else 0
    return Payout(round(rules.base * percent / 100 + for_claim, 2), rules.currency, percent, lies)
