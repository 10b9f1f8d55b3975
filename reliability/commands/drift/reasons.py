"""The reason for each verdict, as a clause that can follow "as" in a headline."""

from collections.abc import Sequence

from reliability.commands.drift.basis import Basis
from reliability.commands.drift.sides import ReferenceKind
from reliability.core.errors import listing, quote
from reliability.core.notes import Note

UNDEFINED = Note("change_undefined", "its change in kappa is undefined")
ANSWERS_LESS = Note("answers_less", "it leaves more items unanswered, which could hide a fall")
MIX_MAY_EXPLAIN = Note(
    "mix_may_explain", "its agreement fell, but the mix of labels may explain that"
)
_SCOPES = {"gold": " against gold at the old mix", "shared_items": " on the shared items"}
_RATES = {"false_pass_rate": "false-pass rate", "false_fail_rate": "false-fail rate"}


def fell(basis: Basis, margin: float) -> Note:
    return Note("agreement_fell", f"{_measure(basis)} fell by more than {margin:g}")


def may_have_fallen(basis: Basis, margin: float) -> Note:
    return Note("agreement_undecided", f"{_measure(basis)} may have fallen by {margin:g}")


def held(basis: Basis, margin: float) -> Note:
    text = f"{_measure(basis)} has not fallen by {margin:g}"
    return Note("agreement_held", text + _left_out(basis))


def rose(basis: Basis) -> Note:
    text = f"{_measure(basis)} rose by {basis.agreement.value:.3f}"
    return Note("agreement_rose", text + _left_out(basis))


def rate_rose(basis: Basis, key: tuple[str, str | None]) -> Note:
    old, new = (side.value for side in basis.error_rates[key])
    return Note(f"{key[0]}_rose", f"{_rate(basis, key)} rose from {old:.1%} to {new:.1%}")


def rate_may_have_risen(basis: Basis, key: tuple[str, str | None], margin: float) -> Note:
    text = f"{_rate(basis, key)} may have risen by {100 * margin:g} points"
    return Note(f"{key[0]}_undecided", text)


def groups_fell(groups: Sequence[str]) -> Note:
    return Note("group_fell", f"it got worse in {listing(groups, 3)}")


def groups_may_have_fallen(groups: Sequence[str]) -> Note:
    return Note("group_undecided", f"it may have got worse in {listing(groups, 3)}")


def mix_changed(reference: ReferenceKind) -> Note:
    if reference == "unsaved":
        text = "the mix of labels changed, and a saved result lacks the humans' votes"
        return Note("votes_not_saved", text)
    return Note("mix_changed", "the mix of labels changed, which can look like a changed judge")


def _measure(basis: Basis) -> str:
    return "its human gap" if basis.name == "human_gap" else f"its kappa{_scope(basis)}"


def _rate(basis: Basis, key: tuple[str, str | None]) -> str:
    statistic, label = key
    name = _RATES[statistic] if label is None else f"miss rate on {quote(label)}"
    return f"its {name}{_scope(basis)}"


def _scope(basis: Basis) -> str:
    return _SCOPES.get(basis.name or "", "")


def _left_out(basis: Basis) -> str:
    labels = [] if basis.name == "human_gap" else basis.change.labels_left_out
    return f", apart from items labelled {listing(map(quote, labels), 3)}" if labels else ""
