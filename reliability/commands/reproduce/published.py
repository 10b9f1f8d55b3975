"""The figures of the Legal Research Bench calibration study (arXiv 2610.00609, Appendix B).

They are quoted second-hand: we have not seen the paper, and found no release of its labels.
"""

from typing import Final, NamedTuple

from reliability.core.notes import Note, NoteKind

SECOND_HAND_NOTE = NoteKind("second_hand", "The published figures are quoted second-hand.")
NO_REPLICATION_NOTE = NoteKind("no_replication", "The labels are a reconstruction.")
PER_ANSWER_NOTE = NoteKind("per_answer", "As published, the pick is below the floor per response.")

GPT, GEMINI, SONNET = "GPT-5.4", "Gemini 3.1 Pro Preview", "Claude Sonnet 4.6"
# How each judge is recognised among the raters of a user's file.
NAME_PARTS = {GPT: ("gpt",), GEMINI: ("gemini",), SONNET: ("sonnet", "claude")}
PICK = GPT
FLOOR: Final = "loo-fail"

CONSTRUCTED = "matched by construction"
IMPLIED = "implied by the published figures"
DEPENDENT = "dependent on the reconstruction"
NOT_REPRODUCED = "not reproduced"


class Target(NamedTuple):
    """A figure to compare. `printed` is as published; `implied` follows from what was.

    The implied values are exact fractions. Only one table of whole numbers fits each judge.
    """

    title: str
    statistic: str
    judge: str | None = None
    printed: str | None = None
    implied: float | None = None
    unit: str = "item"


TARGETS = (
    Target("Attorney majority: pass rate", "pass_rate", printed="67.7%"),
    Target("Attorney floor: agreement", "floor_agreement", printed="83.4%"),
    Target("Attorney floor: kappa", "floor_kappa", printed="0.644"),
    Target("GPT-5.4: agreement", "percent_agreement", GPT, "87.4%"),
    Target("GPT-5.4: kappa", "cohen_kappa", GPT, "0.715"),
    Target("GPT-5.4: false passes, of all items", "false_pass_share", GPT, "5.6%"),
    Target("GPT-5.4: false fails, of all items", "false_fail_share", GPT, "7.0%"),
    Target("GPT-5.4: pass rate", "pass_rate", GPT, "66.3%"),
    Target("Gemini: kappa", "cohen_kappa", GEMINI, "0.726"),
    Target("Sonnet: kappa", "cohen_kappa", SONNET, "0.708"),
    Target("Per answer, GPT-5.4: agreement", "percent_agreement", GPT, "86.7%", unit="response"),
    Target("Per answer, GPT-5.4: kappa", "cohen_kappa", GPT, "0.710", unit="response"),
    Target("Per answer, floor: agreement", "floor_agreement", printed="87.9%", unit="response"),
    Target("Per answer, floor: kappa", "floor_kappa", printed="0.735", unit="response"),
    Target("GPT-5.4: false fails, of passed items", "false_fail_rate", GPT, implied=24 / 231),
    Target("GPT-5.4: precision", "precision", GPT, implied=207 / 226),
    Target("GPT-5.4: recall", "recall", GPT, implied=207 / 231),
    Target("GPT-5.4: F1", "f1", GPT, implied=414 / 457),
    Target("Gemini: F1", "f1", GEMINI, implied=396 / 439),
    Target("Sonnet: F1", "f1", SONNET, implied=392 / 438),
    Target("Attorneys: Fleiss' kappa", "fleiss_kappa"),
    Target("Attorneys: Krippendorff's alpha", "krippendorff_alpha"),
    Target("Per answer, Gemini: kappa", "cohen_kappa", GEMINI, unit="response"),
    Target("Per answer, Sonnet: kappa", "cohen_kappa", SONNET, unit="response"),
)

# Published as "about three times", read here as a range.
LOPSIDED = {GEMINI: "Gemini", SONNET: "Sonnet"}
ABOUT_THREE = (2.5, 3.5)

SECOND_HAND = Note(
    SECOND_HAND_NOTE, "The published figures are quoted second-hand: we have not seen the paper."
)
NO_REPLICATION = Note(
    NO_REPLICATION_NOTE,
    "These labels are a reconstruction, made to meet the published figures, since we found no "
    "release of the real ones. A match shows that those figures are consistent and that this "
    "pipeline computes them. It is no independent replication. Every interval, and every figure "
    "that was not published or implied, depends on the reconstruction.",
)
PER_ANSWER = Note(
    PER_ANSWER_NOTE,
    "As published, GPT-5.4 is slightly below the attorneys' floor per response (kappa 0.710 "
    "against 0.735). In the study, only single items decide the pick.",
)
