"""The adapter for labels that an LLM gave."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

from reliability.adapters.base import Coder, RaterAdapter
from reliability.core.cells import INVALID
from reliability.core.errors import ReliabilityError, listing, option_name, quote
from reliability.core.names import matching
from reliability.core.ratings import AUTO, Threshold, reading_cut
from reliability.core.scale import Scale
from reliability.ingest.raw import RawLabels
from reliability.ingest.replies.choices import Choices, Fraction
from reliability.ingest.vocabulary import PASSES, Key, label_key

if TYPE_CHECKING:
    from reliability.ingest.replies.parse import Parser

_WORDS: dict[Key, Key] = {key: key for key in PASSES if isinstance(key, str) and len(key) > 1}
_OPENERS = frozenset({"yes", "no", "pass", "fail"})
_SCORES = Choices({}, frozenset(), any_number=True)
_LONGEST_LABEL = 40


class JudgeAdapter(RaterAdapter):
    """Labels, scores or whole replies from LLM judges. A reply that is no verdict is invalid.

    Parameters
    ----------
    data : object
        The answers, in any form that `RaterAdapter` takes. Replies are read as by `parse_verdict`.
    verdict_key, verdict_pattern : str, optional
        That function's `key` and `pattern`.
    threshold : float, "auto" or dict, optional
        The lowest score that passes, for all judges or for each by name. With "auto", a study
        chooses it.
    **keywords
        Those of `RaterAdapter`.

    Examples
    --------
    >>> import reliability as rel
    >>> judge = rel.JudgeAdapter([0.9, 0.2], threshold=0.5)
    >>> rel.percent_agreement([rel.HumanAdapter(["pass", "fail"]), judge]).value
    1.0
    """

    role = "judge"
    flag = "judges"

    def __init__(
        self,
        data: Any,
        *,
        verdict_key: str | None = None,
        verdict_pattern: str | None = None,
        threshold: Any = None,
        **keywords: Any,
    ) -> None:
        super().__init__(data, **keywords)
        self.options = replace(
            self.options,
            verdict_key=verdict_key,
            verdict_pattern=verdict_pattern,
            threshold=threshold,
        )

    @cached_property
    def _parser(self) -> "Parser":
        """Plain labels need none, and its patterns take a while to compile."""
        from reliability.ingest.replies.parse import Parser

        return Parser.of(self.options.verdict_key, self.options.verdict_pattern)

    def pieces(self) -> Iterator[RawLabels]:
        """With thresholds, each judge stands alone."""
        thresholds = self.options.thresholds()
        for raw in self.parts:
            for i, name in enumerate(raw.raters if thresholds else ()):
                cuts = [value for pattern, value in thresholds.items() if matching(pattern, [name])]
                yield replace(raw.of_raters([i]), threshold=cuts[-1] if cuts else None)
            if not thresholds:
                yield raw

    def implied(self, spelling: Any, raw: RawLabels, top: float) -> Key | None:
        key = label_key(spelling)
        if raw.threshold is not None:
            return key if key in _WORDS else "pass"
        if isinstance(key, float):
            return key
        if (found := self._parser.parse(str(spelling), _any_verdict(top))) is not None:
            return found
        return None if len(key) > _LONGEST_LABEL or set(key) & set(":[{<") else key

    def score(self, spelling: Any, key: Key) -> float | None:
        """The number that an answer is, or that a reply gives as its score."""
        return key if isinstance(key, float) else self._parser.parse(str(spelling), _SCORES)

    def coder(self, raw: RawLabels, scale: Scale, codes: Mapping[Key, int]) -> Coder:
        labels = scale.values or map(label_key, scale.labels)
        spelled = {*labels, *(key for key in codes if key not in PASSES)}
        wordless = scale.pass_fail and spelled <= {0.0, 1.0, "true", "false"}
        # Scores are out of a range's top, even if nobody gave it.
        top: dict[Key, int] = {scale.bounds[1]: INVALID} if scale.bounds else {}
        choices = Choices.of(
            {**top, **codes}, frozenset(spelled | _OPENERS if wordless else spelled)
        )
        scored = _scored(self.score, raw.threshold, scale)

        def code(spelling: Any, key: Key) -> tuple[int | None, str | None]:
            if (found := scored(spelling, key)) is not None:
                return found
            if key in codes:
                return codes[key], None
            if raw.synonyms and (synonym := label_key(raw.synonyms.get(spelling))) in codes:
                return codes[synonym], None
            verdict = self._parser.parse(str(spelling), choices)
            return INVALID if verdict is None else verdict, "(a verdict within a reply)"

        return code


@cache
def _any_verdict(top: float) -> Choices:
    """Before the scale is known: a word for pass or fail, or a number, bare or out of `top`."""
    return Choices({**_WORDS, top: top}, _OPENERS, any_number=True)


def _scored(
    score_of: Callable[[Any, Key], float | None], threshold: Threshold | None, scale: Scale
) -> Callable[[Any, Key], tuple[int, str] | None]:
    """Makes the coder of scores. It describes them, unless their threshold is still open."""
    if threshold is None:
        return lambda _spelling, _key: None
    if not scale.pass_fail or (passing := scale.positive) is None:
        raise ReliabilityError(
            f"{option_name('threshold')} turns scores into pass or fail, but the labels are "
            f"{listing(scale.labels)}. Reduce them to two with {option_name('map')}, and name the "
            f"passing one with {option_name('positive')}."
        )

    tops: dict[str, float] = {}
    cut = reading_cut(threshold)
    above, below = f"(a score of {cut:g} or more)", f"(a score below {cut:g})"
    if threshold == AUTO:
        above = below = ""

    def code(spelling: Any, key: Key) -> tuple[int, str] | None:
        if (score := score_of(spelling, key)) is None:
            return None
        if isinstance(score, Fraction) and tops.setdefault("first", score.top) != score.top:
            raise ReliabilityError(
                f"{option_name('threshold')}: one judge has scores out of {tops['first']:g} and "
                f"out of {score.top:g} ({quote(spelling)}), so no one threshold fits. Run it again "
                "on one scale."
            )
        return (passing, above) if score >= cut else (1 - passing, below)

    return code
