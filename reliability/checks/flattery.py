"""Three ways in which a study can flatter a judge. The study tests them beside its gate."""

from reliability.core.notes import NoteKind
from reliability.pipeline.checks import Check

SELECTIVE_ADJUDICATION = NoteKind(
    "selective_adjudication",
    "Undisputed items were adjudicated.",
    headline="adjudication set aside",
)
GUESSES_TRIED = NoteKind("guesses_tried", "A judge must also pass with its gaps as guesses.")
WITHIN_CRITERIA = NoteKind("weak_within_criteria", "A judge is weak within the criteria.")

ADJUDICATION = Check(
    code="adjudication",
    commands=("study",),
    passed="No ruling changed an undisputed label where a judge may have prompted it.",
    kinds={SELECTIVE_ADJUDICATION: "corrected"},
)
SKIPPED_ITEMS = Check(
    code="skipped_items",
    commands=("study",),
    passed="No judge's verdict rests on leaving items unanswered.",
    kinds={GUESSES_TRIED: "doubt"},
)
BASE_RATES = Check(
    code="base_rates",
    commands=("study",),
    passed="No judge is shown to know only each criterion's usual label.",
    kinds={WITHIN_CRITERIA: "doubt"},
)
