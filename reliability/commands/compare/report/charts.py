"""The charts of a comparison."""

from collections.abc import Iterator, Mapping

from reliability.commands.compare.result import CompareResult
from reliability.evaluation.report.common import as_range, confidence, weights_variant
from reliability.pipeline.figures import Figure
from reliability.render.charts.kinds import Forest, Lines, Series
from reliability.render.document import Chart


def coefficients(result: CompareResult, figures: Mapping[str, Figure], chosen: str) -> Chart:
    rows = [as_range(name, figure, name == chosen) for name, figure in figures.items()]
    values = [row.value for row in rows if row.value is not None]
    spread = f"They run from {min(values):z.2f} to {max(values):z.2f}. " if values else ""
    return Chart(
        "coefficients",
        "How much does the choice of coefficient matter?",
        f"{spread}{chosen}, in bold, is the one to report. Lines are {confidence(result)} "
        "intervals.",
        Forest(rows, "coefficient"),
    )


def curve(result: CompareResult) -> Iterator[Chart]:
    if (mix := result.prevalence_curve) is None:
        return
    shares = [point["share"] for point in mix["points"]]
    gwet = "Gwet's AC2" if weights_variant(result) else "Gwet's AC1"
    points = mix["points"]
    series = [
        Series("kappa", shares, [point["kappa"] for point in points]),
        Series(gwet, shares, [point["gwet_ac"] for point in points]),
        Series("agreement", shares, [point["agreement"] for point in points]),
    ]
    kappas = [value for value in series[0].y if value is not None] or [0]
    yield Chart(
        "prevalence",
        "What would the same raters score on another mix of items?",
        f'As the share of "{mix["label"]}" moves from {shares[0]:.0%} to {shares[-1]:.0%}, kappa '
        f"ranges from {min(kappas):z.2f} to {max(kappas):z.2f}.",
        Lines(
            series,
            f'share of "{mix["label"]}"',
            "coefficient",
            x_share=True,
            marked=("these items", mix["share"]),
        ),
    )
