"""Draws estimates against what each one costs."""

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from reliability.render.charts.draw import _LEGEND, BLUE, GREY, RED, _figure, _names, draw
from reliability.render.charts.kinds import Tradeoff

# Prices that differ by more than this factor get a logarithmic axis.
_WIDE = 20


@draw.register
def _tradeoff(plot: Tradeoff) -> Figure:
    figure = _figure(max(3.6, 1.1 + 0.19 * len(plot.points)))
    axes, legend = figure.subplots(), {}
    points = sorted(plot.points, key=lambda point: point[1].value or 0)
    names = _names([row.name for _, row in points], 22)
    for i, ((price, row), name) in enumerate(zip(points, names, strict=True)):
        colour = BLUE if row.strong else GREY
        if row.low is not None and row.high is not None:
            axes.plot([price, price], [row.low, row.high], color=colour, linewidth=2)
        axes.plot(price, row.value or 0, "D" if row.strong else "o", color=colour)
        # Names stand in a column beside the plot, so that they cannot overlap.
        axes.annotate(
            name,
            (price, row.value or 0),
            (1.04, (i + 0.5) / len(points)),
            textcoords="axes fraction",
            arrowprops={"arrowstyle": "-", "color": GREY, "linewidth": 0.5, "relpos": (0, 0.5)},
            fontsize=9,
            fontweight="bold" if row.strong else "normal",
            va="center",
        )
    if plot.bar is not None:
        legend[plot.bar[0]] = axes.axhline(plot.bar[1], color=RED, linestyle="--")
        figure.legend(legend.values(), list(legend), **_LEGEND)
    low, high = min(price for price, _ in points), max(price for price, _ in points)
    logarithmic = 0 < _WIDE * low < high
    if logarithmic:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3) if high / low < 300 else (1,)))
        axes.xaxis.set_minor_formatter(NullFormatter())
    else:
        axes.set_xlim(-0.04 * (high or 1), 1.08 * (high or 1))
        axes.locator_params(axis="x", nbins=5)
    axes.xaxis.set_major_formatter(lambda x, _: f"{x:,.10g}")
    axes.set(xlabel=plot.x_axis + (" (log scale)" if logarithmic else ""), ylabel=plot.y_axis)
    axes.grid()
    return figure
