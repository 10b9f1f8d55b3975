"""The Legal Research Bench study, beside its published figures."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from reliability.commands.reproduce import published
from reliability.commands.reproduce.published import Target
from reliability.commands.reproduce.result import (
    ComparisonRow,
    Compounding,
    ReproduceFindings,
    ReproduceResult,
)
from reliability.commands.study.options import StudyOptions
from reliability.commands.study.result import StudyFindings
from reliability.commands.study.run import run_study
from reliability.commands.study.topics import Topics
from reliability.core.datasets import RECONSTRUCTION, dataset
from reliability.core.names import fold, lookup
from reliability.core.options import Options, same_as
from reliability.core.ratings import Ratings
from reliability.evaluation.responses import expected_zeroed_share
from reliability.ingest.entry import SOURCES, are_tables, as_ratings, sources_in
from reliability.ingest.layout.filled_sheets import Rulings
from reliability.ingest.layout.opening import open_sources
from reliability.ingest.layout.table_layout import Layout
from reliability.ingest.options import NO_SPANS, ReadOptions
from reliability.pipeline.figures import HUMANS, REFERENCE
from reliability.pipeline.keywords import takes_sources
from reliability.pipeline.sharing import Sharing, SharingOptions
from reliability.readers.content import checksum

_RUBRIC_LENGTH = 9


@dataclass(frozen=True, kw_only=True)
class ReproduceOptions(Options):
    """Everything else is as the study was published."""

    cross_check: bool = same_as(StudyOptions, "cross_check")


def run_reproduce(
    ratings: Ratings, options: ReproduceOptions, *, bundled: bool
) -> ReproduceFindings:
    """Run the study as published. `bundled` says that the caller gave no labels of their own."""
    published_options = Topics(gate="floor", floor=published.FLOOR, cross_check=options.cross_check)
    study = run_study(ratings, published_options)
    protocol, reconstruction = study.protocol, dataset(RECONSTRUCTION)
    checksums = [s["sha256"] for s in protocol["inputs"] if s.get("filled_in") != "rulings"]
    reconstructed = checksums == [checksum(reconstruction)]
    if bundled:  # the installation's folder is no part of the result
        protocol["inputs"][0].update({"name": reconstruction.name, "path": None})
    names = _judge_names([verdict["judge"] for verdict in study.verdicts])
    rows = [_compare(study, target, names) for target in published.TARGETS]
    rows[10:10] = [*_lopsided(study, names), *_conclusions(study, names)]
    origin = [published.NO_REPLICATION] if reconstructed else []
    changed: dict[str, Any] = {
        "protocol": protocol,
        "caveats": (*origin, published.SECOND_HAND, published.PER_ANSWER, *study.caveats),
    }
    return ReproduceFindings(
        **vars(study) | changed,
        reconstructed=reconstructed,
        comparison=[row.with_status(reconstructed) for row in rows],
        compounding=_compounding(study, names.get(published.GPT)),
    )


def are_only_rulings(sources: Sequence[Any], options: ReadOptions) -> bool:
    """Whether the sources, if there are any, hold no labels but an adjudicator's."""
    if not sources or not are_tables(sources):
        return not sources
    opened = open_sources(sources, replace(options, exclude=None))
    return all(isinstance(table, Rulings) for table, _ in opened)


def read_as_published(sources: Sequence[Any], options: ReadOptions) -> Ratings:
    """Where no option says otherwise, a table's columns mean what they do in the reconstruction."""
    if not are_tables(sources):
        return as_ratings(*sources, options=options)
    opened = open_sources(sources, options)
    columns = [name for table, _ in opened for name in table.frame.columns]
    answer = lookup("answer", columns) or lookup("response", columns)
    options = replace(
        options,
        cluster=options.cluster or lookup("question", columns),
        response=options.response or answer,
    )
    layouts = [Layout.of(table, options) for table, _ in opened if not isinstance(table, Rulings)]
    if not (options.judges or options.humans or any(layout.roles for layout in layouts)):
        raters = [name for layout in layouts for name in layout.raters]
        judges = list(_judge_names(raters).values())
        attorneys = [name for name in raters if fold(name).startswith("attorney")]
        options = replace(options, judges=judges or None, humans=attorneys or None)
    return as_ratings(*opened, options=options)


class _Comparison(NamedTuple):
    """A `ComparisonRow` that still lacks its status."""

    target: Target
    estimate: float | None
    computed: str | None
    matches: bool | None

    def with_status(self, reconstructed: bool) -> ComparisonRow:
        target = self.target
        kind: Literal["published", "implied", "unpublished"]
        if target.implied is not None:
            kind, status = "implied", published.IMPLIED
        elif target.printed is None:
            kind, status = "unpublished", published.DEPENDENT if reconstructed else "not published"
        else:
            kind, status = "published", published.CONSTRUCTED if reconstructed else "matched"
        return ComparisonRow(
            figure=target.title,
            statistic=target.statistic,
            unit=target.unit,
            kind=kind,
            published=target.printed,
            estimate=self.estimate,
            computed=self.computed,
            matches=self.matches,
            status=published.NOT_REPRODUCED if self.matches is False else status,
        )


def _judge_names(raters: Sequence[str]) -> dict[str, str]:
    """Each published judge's name among the raters, where exactly one fits."""
    fits = {
        judge: [name for name in raters if any(part in fold(name) for part in parts)]
        for judge, parts in published.NAME_PARTS.items()
    }
    return {judge: names[0] for judge, names in fits.items() if len(names) == 1}


def _value(
    study: StudyFindings, statistic: str, rater: str | None, unit: str = "item"
) -> float | None:
    variants = {"krippendorff_alpha": "nominal"}
    variant = published.FLOOR if statistic.startswith("floor") else variants.get(statistic)
    versus = REFERENCE if rater or statistic == "pass_rate" else HUMANS
    figure = study.find(statistic, rater, versus, variant, unit)
    return None if figure is None else figure.estimate


def _compare(study: StudyFindings, target: Target, names: Mapping[str, str]) -> _Comparison:
    absent = target.judge is not None and target.judge not in names
    value = (
        None
        if absent
        else _value(study, target.statistic, names.get(target.judge or ""), target.unit)
    )
    share = target.statistic.endswith(("agreement", "rate", "share"))
    shown = None if value is None else f"{value:.1%}" if share else f"{value:.3f}"
    if target.implied is not None:
        matches = value is not None and abs(value - target.implied) < 1e-9
        return _Comparison(target, value, shown, matches)
    return _Comparison(
        target, value, shown, None if target.printed is None else shown == target.printed
    )


def _lopsided(study: StudyFindings, names: Mapping[str, str]) -> Iterator[_Comparison]:
    for judge, short in published.LOPSIDED.items():
        fails, passes = (
            _value(study, statistic, names[judge]) if judge in names else None
            for statistic in ("false_fail_share", "false_pass_share")
        )
        value = fails / passes if fails is not None and passes else None
        low, high = published.ABOUT_THREE
        matches = value is not None and low <= value <= high
        shown = None if value is None else f"{value:.1f}"
        target = Target(f"{short}: false fails per false pass", "error_ratio", judge, "about 3")
        yield _Comparison(target, value, shown, matches)


def _conclusions(study: StudyFindings, names: Mapping[str, str]) -> Iterator[_Comparison]:
    clear = sum(verdict["clears_floor"] is True for verdict in study.verdicts)
    total, pick = len(study.verdicts), study.pick
    target = Target("Judges that clear the floor", "clears_floor", printed="3 of 3")
    yield _Comparison(target, clear, f"{clear} of {total}", clear == total == 3)
    matches = pick is not None and pick == names.get(published.PICK)
    yield _Comparison(
        Target("Pick", "pick", printed=published.PICK), None, pick or "nobody", matches
    )


def _compounding(study: StudyFindings, judge: str | None) -> Compounding | None:
    """The share of correct answers zeroed, from the false-fail share and from the right rate."""
    share, rate = (_value(study, s, judge) for s in ("false_fail_share", "false_fail_rate"))
    if judge is None or share is None or rate is None:
        return None
    return {
        "judge": judge,
        "length": _RUBRIC_LENGTH,
        "share": share,
        "rate": rate,
        "from_share": expected_zeroed_share(share, _RUBRIC_LENGTH),
        "from_rate": expected_zeroed_share(rate, _RUBRIC_LENGTH),
    }


@dataclass(frozen=True, kw_only=True)
class ReproduceArguments(SharingOptions, ReadOptions, ReproduceOptions):
    refuses = NO_SPANS


@takes_sources(ReproduceArguments, "sources", f"{SOURCES} By default, the reconstruction.")
def reproduce(sources: Sequence[Any], options: ReproduceArguments) -> ReproduceResult:
    """Set the published Legal Research Bench figures beside those computed from labels.

    Without a source the labels are a reconstruction, made to meet the published figures. A match
    is then no independent replication. A sheet of rulings alone is read beside those labels.

    Returns
    -------
    ReproduceResult
        A study, with the comparison.

    References
    ----------
    Legal Research Bench.

    Examples
    --------
    >>> import reliability as rel
    >>> rel.reproduce().pick
    'GPT-5.4'
    """
    given, reading = sources_in(*sources, series_too=True), options.only(ReadOptions)
    bundled = are_only_rulings(given, reading)
    ratings = read_as_published([dataset(RECONSTRUCTION), *given] if bundled else given, reading)
    sharing = Sharing(options, ratings)
    findings = run_reproduce(sharing.labels(ratings), options, bundled=bundled)
    return ReproduceResult(sharing.findings(findings))
