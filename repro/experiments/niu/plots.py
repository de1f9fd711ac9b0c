"""Figures 1 to 3."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from repro.experiments.niu.protocol import SCOPES
from repro.experiments.niu.study import ROWS, Results
from repro.experiments.niu.toy import Step


def precision_curves(results: Results, round_: int, k: int = 20) -> Figure:
    """Figure 2 (round 3) or 3 (round 4). Of the paper's curves only Table IV's points are known."""
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, shown in zip(panels, (results, results.unlabelled()), strict=True):
        for method, marker in zip(ROWS, "sv^Dox", strict=True):
            curve = [shown.precision(method, k, round_, [scope]).mean() for scope in SCOPES]
            style = ":" if method == "asymmetric_literal" else "-"
            (line,) = axes.plot(SCOPES, curve, style, marker=marker, markersize=4, label=method)
            if shown.count_labelled:
                paper = results.paper(method, k, round_, 20)
                axes.plot(20, paper, marker, color=line.get_color(), markerfacecolor="none", markersize=8)
        title = "Labelled pictures included" if shown.count_labelled else "Unlabelled pictures only"
        axes.set(title=title, xlabel="scope (top N)", ylim=(0, 1.02))
        axes.grid(alpha=0.3)
    if np.isfinite(results.paper("svm_al", k, round_, 20)):
        panels[0].plot([], [], "ko", markerfacecolor="none", label="hollow: the paper's Table IV")
    panels[0].set_ylabel("precision")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.suptitle(
        f"Niu, Figure {round_ - 1}: {results.dataset} after round {round_}, k = {k}", parse_math=False
    )
    return figure


def four_steps(step: Step) -> Figure:
    """Figure 1: one pass of the loop."""
    figure = Figure(figsize=(9, 5.8), layout="constrained")
    panels = figure.subplots(2, 2, sharex=True, sharey=True).ravel()
    answer = "relevant" if step.relevant else "not relevant"
    titles = [
        f"1. Pick the certainty nearest 0.5 ({step.before[step.row]:.2f})",
        f"2. Ask the user: {answer}",
        f"3. Eq. 7: α = {step.alpha:.2f} (the SVM was {'wrong' if step.wrong else 'right'})",
        "4. Eq. 2: spread the answer, and go to 1",
    ]
    for number, (axes, title) in enumerate(zip(panels, titles, strict=True), 1):
        certainty = step.after if number == 4 else step.before
        dots = axes.scatter(*step.points.T, c=certainty, cmap="RdBu", vmin=0, vmax=1, s=26, ec="0.5", lw=0.4)
        _mark_labels(axes, step.points, step.labels | ({step.row: step.relevant} if number > 1 else {}))
        axes.scatter(*step.points[step.row], s=260, fc="none", ec="darkorange", lw=2, label="the pick")
        if number >= 3:
            reach = Circle(step.points[step.row], np.sqrt(step.alpha), fill=False, ec="darkorange", ls="--")
            axes.add_artist(reach).set_label("radius √α")
        axes.set(title=title, xticks=[], yticks=[], aspect="equal")
    figure.colorbar(dots, ax=panels, label="certainty of being relevant", shrink=0.6)
    figure.legend(*panels[3].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    figure.suptitle("Niu, Figure 1: asymmetric propagation on made-up points (a reconstruction)")
    return figure


def _mark_labels(axes: Axes, points: np.ndarray, labels: dict[int, bool]) -> None:
    for relevant, marker, name in ((True, "P", "labelled relevant"), (False, "X", "labelled not relevant")):
        rows = [row for row, label in labels.items() if label == relevant]
        colour = "navy" if relevant else "darkred"
        axes.scatter(points[rows, 0], points[rows, 1], marker=marker, s=110, c=colour, ec="white", label=name)
