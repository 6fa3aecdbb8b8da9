import random
from collections import Counter
from dataclasses import replace

import pytest

from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.interview.assignment import draw
from pulsebooth.pipeline.interview.payment import payout
from pulsebooth.pipeline.interview.printouts import interviewer_script, receipt, subject_sheet
from pulsebooth.pipeline.interview.progression import Answer
from pulsebooth.pipeline.interview.protocol import EXAMPLES, load_protocol, save_protocol

DDPM = load_protocol("ddpm")
ITEMS = draw(DDPM, random.Random(1))
LIES = [item.question.id for item in ITEMS if item.assigned == "lie"]


def test_ddpm_asks_three_honest_warm_ups_then_21_shuffled_questions_with_nine_lies():
    rng = random.Random(0)
    draws = [draw(DDPM, rng) for _ in range(700)]
    for items in draws:
        assert [(i.question.id, i.assigned) for i in items if i.warm_up] == [
            (f"W{n}", "truth") for n in "123"
        ]
        assert sorted(Counter(item.question.category for item in items[3:]).values()) == [7, 7, 7]
        assert sum(item.assigned == "lie" for item in items) == 9
    # Neither the place nor the question gives a hint: each is a lie 300 times in 700, with a deviation of 13.
    for key in (lambda item: item.number, lambda item: item.question.id):
        counts = Counter(key(item) for items in draws for item in items if item.assigned == "lie")
        assert len(counts) == 21
        assert all(250 < count < 350 for count in counts.values())


def test_counts_are_settings_and_warm_ups_are_found_anywhere_in_the_sheet(tmp_path):
    (tmp_path / "q.csv").write_text(
        "id,category,text\na,x,A?\nb,x,B?\nc,x,C?\nw,Warm up,W?", encoding="utf-8"
    )
    protocol = load_protocol("ddpm", tmp_path / "q.csv", warm_ups=1, asked=2, lies=0, shuffle=False)
    items = draw(protocol, random.Random(3))
    asked = [item.question.id for item in items]
    assert (asked[0], len(asked), asked[1:]) == ("w", 3, sorted(asked[1:]))
    assert {item.assigned for item in items} == {"truth"}
    assert not protocol.has_survey


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"lies": 22}, "need 25 questions, but there are 24"),
        ({"asked": 5}, "lies is 9, but only 5"),
        ({"liess": 3}, "liess: no such setting"),
        ({"belief_scale": []}, "need a belief_scale"),
        ({"format": 2, "novel": 1}, "newer Pulsebooth"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message):
    with pytest.raises(PulseboothError, match=message):
        load_protocol("ddpm", **settings)


def test_an_unpaid_study_promises_no_bonus():
    unpaid = load_protocol("ddpm", payment={"base": 0, "tiers": DDPM.payment.tiers})
    assert "you are paid 150" in subject_sheet("S-1", DDPM, ITEMS)
    assert "you are paid" not in subject_sheet("S-1", unpaid, ITEMS)


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_saved_protocol_reads_back_the_same(tmp_path, name):
    save_protocol(load_protocol(name), tmp_path / "p.toml")
    assert load_protocol(tmp_path / "p.toml") == load_protocol(name)


@pytest.mark.parametrize(("believed", "amount"), [(0, 10), (4, 10), (5, 15), (6, 15), (7, 20), (9, 20)])
def test_the_bonus_follows_the_believed_lies(believed, amount):
    answers = {item.question.id: Answer("answered", belief=5) for item in ITEMS}
    answers |= {key: Answer("answered", belief=4 if n < believed else 3) for n, key in enumerate(LIES)}
    paid = payout(DDPM, ITEMS, answers)
    assert (paid.successful_lies, paid.amount) == (believed, amount)


@pytest.mark.parametrize(
    ("rules", "lies"), [({}, 7), ({"count_unfollowed": True}, 8), ({"count_unanswered": True}, 8)]
)
def test_skipped_and_untold_lies_count_only_if_the_protocol_says_so(rules, lies):
    answers = {key: Answer("answered", belief=5) for key in LIES} | {LIES[0]: Answer("skipped")}
    items = [replace(item, followed=item.question.id != LIES[1]) for item in ITEMS]
    assert payout(load_protocol("ddpm", payment=rules), items, answers).successful_lies == lies


def test_the_die_pays_what_is_claimed_and_nothing_for_a_six():
    dice = load_protocol("dice")
    items = draw(dice, random.Random())
    assert [item.assigned for item in items] == [None]
    assert [payout(dice, items, {}, claim).amount for claim in "123456"] == [1, 2, 3, 4, 5, 0]


def test_the_subject_sees_in_advance_only_the_superlatives_to_lie_about():
    sheet = subject_sheet("S-1", DDPM, ITEMS)
    shown = {item.question.id for item in ITEMS if item.question.text in sheet}
    assert shown == {key for key in LIES if key.startswith("P")} != set()
    assert sheet.count(">LIE<") == 9


def test_the_subject_is_promised_no_bonus_that_their_lies_cannot_reach():
    sheet = subject_sheet("S-1", DDPM.model_copy(update={"lies": 6}), ITEMS)
    assert "With 5 or more" in sheet
    assert "With 7 or more" not in sheet


def test_printouts_keep_text_as_text_and_the_receipt_names_no_answer():
    question = replace(DDPM.questions[0], text="<b>1 & 2</b>")
    assert "&lt;b&gt;1 &amp; 2" in interviewer_script("S-1", DDPM, [question])
    text = receipt("S-1", DDPM, payout(DDPM, ITEMS, {}))
    assert "10.00 USD" in text
    assert not any(item.question.text in text for item in ITEMS)
