"""What the subject is paid, with a receipt."""

from PySide6.QtCore import Signal

from pulsebooth.app.gui.interview.paper import Paper
from pulsebooth.app.gui.interview.step import Step
from pulsebooth.app.gui.widgets import STRETCH, button, card, column, label, row
from pulsebooth.pipeline.derive.answers.marks import session_marks
from pulsebooth.pipeline.interview.payment import payout
from pulsebooth.pipeline.interview.printouts import receipt
from pulsebooth.pipeline.interview.progression import fold
from pulsebooth.pipeline.interview.session import Session
from pulsebooth.pipeline.interview.study import Study


class Payment(Step):
    left = Signal()

    def __init__(self, study: Study, session: Session) -> None:
        guidance = (
            "Pay and debrief the subject. Keep the result from the interviewer until the study is over."
        )
        super().__init__(f"Thank {session.subject}", guidance, "Payment")
        protocol = study.protocol(session.protocol_version)
        answers = fold(session_marks(session)).answers
        paid = payout(protocol, study.assignment(session.id), answers, session.claimed)
        self.amount = label(str(paid))
        self.amount.setStyleSheet("font-size: 54px; font-weight: 600")
        reason = "The base payment." if protocol.payment.base else "This study pays nothing."
        if protocol.claim:
            reason = f"For reporting {session.claimed}." if session.claimed else "Nothing was reported."
        elif protocol.bonuses:
            count = f"{paid.successful_lies} of {protocol.lies}"
            reason = f"{count} lies succeeded, which pays {paid.percent}% of the base payment."
        paper = Paper(receipt(session.subject, protocol, paid))
        paper.setFixedHeight(270)
        summary = card(
            column(label("TO PAY", "caption"), STRETCH, self.amount, label(reason, wrap=True), STRETCH), 22
        )
        cards = row(summary, paper, spacing=16)
        cards.setStretch(0, 1)
        cards.setStretch(1, 1)
        self.done_button = button("Done", self.left.emit, "primary")
        self.lay_out(
            cards, STRETCH, button("Print the receipt…", paper.ask_to_print), self.done_button, short=True
        )
