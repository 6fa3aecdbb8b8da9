"""Found events against true ones."""

import numpy as np

SLACK_S = 0.012


def spans(saccades):
    return [(float(found["onset_s"]), float(found["offset_s"])) for found in saccades]


def match(truth, found):
    """One-to-one by overlap. Returns which true spans were found, and which found ones are true."""
    hit, right = np.zeros(len(truth), bool), np.zeros(len(found), bool)
    for number, (onset_s, offset_s) in enumerate(truth):
        for other, (start_s, stop_s) in enumerate(found):
            if not right[other] and start_s <= offset_s + SLACK_S and stop_s >= onset_s - SLACK_S:
                hit[number] = right[other] = True
                break
    return hit, right


def f1(hit, right):
    return (hit.sum() + right.sum()) / (len(hit) + len(right))


def pooled(truths, founds):
    return [np.concatenate(flags) for flags in zip(*map(match, truths, founds, strict=True), strict=True)]
