"""Howe's Figure 1, and the curves behind the tables. Each function writes its figure to the run's folder."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from repro.boosting import VBoost
from repro.experiments.howe.concepts import concepts
from repro.experiments.howe.paper import BOOSTERS, METHODS, REPRESENTATIONS
from repro.experiments.howe.protocol import RECALLS, stages
from repro.experiments.howe.results import Measures, main_measures
from repro.experiments.run import Run

COLORS = {"control": "dimgray", "vboost": "#d55e00", "fboost": "#0072b2"}
POSITIVE, NEGATIVE, AXIS = "#0072b2", "#d55e00", "#007a5e"


def cone_example() -> tuple[np.ndarray, np.ndarray]:
    """Unit vectors in the plane: two classes that overlap a little."""
    degrees = np.array([47, 62, 68, 73, 79, 84, 90, 97, -4, 4, 10, 16, 22, 28, 35, 41, 53, 57])
    return np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))]), np.arange(18) < 8


def figure1(run: Run) -> Figure:
    """The first two rounds of a real VBoost fit, with the vectors of the paper's Figure 1."""
    X, y = cone_example()
    model = VBoost(2).fit(X, y)
    figure = Figure(figsize=(10.5, 4.2), layout="constrained")
    for round_, (axes, weights) in enumerate(
        zip(figure.subplots(1, 2), islice(model.staged_sample_weights(X, y), 2), strict=True)
    ):
        _draw_round(axes, X, y, weights, model.directions_[round_], model.thresholds_[round_])
        axes.set_title(f"Round {round_ + 1}: weighted error {model.estimator_errors_[round_]:.2f}")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    return run.save_figure("howe_figure1", figure)


def _draw_round(
    axes: Axes, X: np.ndarray, y: np.ndarray, weights: np.ndarray, axis: np.ndarray, threshold: float
) -> None:
    arc = np.linspace(-0.25, 2.6, 100)
    axes.plot(np.cos(arc), np.sin(arc), color="0.85", zorder=0)
    for members, color, marker, name in ((y, POSITIVE, "o", "positive"), (~y, NEGATIVE, "s", "negative")):
        axes.scatter(
            X[members, 0],
            X[members, 1],
            700 * weights[members],
            color,
            marker=marker,
            label=f"{name}, area by weight",
        )
        _arrow(axes, weights[members] @ X[members], color, rf"$\mathbf{{v}}_{name[0]}$")
    _arrow(axes, axis, AXIS, r"$\mathbf{v}_\perp$")

    bisector = np.array([axis[1], -axis[0]])
    bisector *= np.sign(bisector @ X.sum(axis=0))
    line = np.outer([-0.2, 1.25], bisector)
    axes.plot(*line.T, "--", color="0.4", linewidth=1, label="plane that bisects the two sums")
    axes.plot(
        *(line + threshold * axis).T,
        color=AXIS,
        linewidth=1,
        label=r"threshold on $\mathbf{v}\cdot\mathbf{v}_\perp$",
    )
    axes.plot(*(0.07 * np.array([axis, axis + bisector, bisector])).T, color="0.4", linewidth=1)
    axes.set(xlim=(-1, 1.1), ylim=(-0.27, 1.12), aspect="equal")
    axes.axis("off")


def _arrow(axes: Axes, tip: np.ndarray, color: str, label: str) -> None:
    style = {"arrowstyle": "-|>", "color": color, "linewidth": 2, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", tuple(tip), (0, 0), arrowprops=style)
    x, y = tip * (1 + 0.09 / np.linalg.norm(tip))
    axes.text(x, y, label, color=color, size=15, ha="center", va="center")


def recall_precision(run: Run) -> Figure:
    """The curves whose areas are Table 1, averaged over the folds."""
    figure = Figure(layout="constrained")
    for axes, number, measured in _panels(run, figure, "Recall (%)", "Precision (%)"):
        for method in METHODS:
            curve = measured[method]["curve"][number].mean(axis=(0, 1))
            axes.plot(100 * RECALLS, curve, color=COLORS[method], label=method)
    return run.save_figure("howe_recall_precision", figure)


def learning_curves(run: Run) -> Figure:
    """From Table 2 to Table 1: the test area after each number of rounds."""
    figure = Figure(layout="constrained")
    for axes, number, measured in _panels(run, figure, "Rounds", "Area (%)"):
        axes.axhline(measured["control"]["area"][number].mean(), color=COLORS["control"], label="control")
        for method in BOOSTERS:
            areas = measured[method]["staged"][number].mean(axis=(0, 1))
            axes.semilogx(stages(run.settings.rounds), areas, ".-", color=COLORS[method], label=method)
    return run.save_figure("howe_rounds", figure)


def _panels(
    run: Run, figure: Figure, across: str, up: str
) -> Iterator[tuple[Axes, int, dict[str, Measures]]]:
    """A panel for each concept and representation; the legend follows once all are drawn."""
    chosen = concepts(run)
    figure.set_size_inches(10, 1.7 * len(chosen) + 1)
    grid = figure.subplots(len(chosen), len(REPRESENTATIONS), sharex=True, sharey=True, squeeze=False)
    for (number, column), axes in np.ndenumerate(grid):
        axes.set(ylim=(0, 102), title="" if number else REPRESENTATIONS[column])
        axes.set_ylabel("" if column else chosen[number].name, parse_math=False)
        axes.set_xlabel(across if number == len(chosen) - 1 else "")
        axes.grid(alpha=0.25)
        yield axes, number, main_measures(run)[REPRESENTATIONS[column]]
    figure.supylabel(up)
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower right", ncols=3, frameon=False)
