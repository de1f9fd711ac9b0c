"""The leaderboard's figures."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from repro.experiments.leaderboard.board import ENTRIES, OURS, Board
from repro.experiments.leaderboard.protocol import K
from repro.experiments.leaderboard.tables import chance_bins

LINES = {
    "average precision,\nwhole pool": ("whole", "value"),
    "average precision,\nheld-out half": ("held out", "value"),
    "average precision,\nerring user": ("erring", "value"),
    "positives found": ("whole", "found"),
}


def learning_curves(boards: Sequence[Board]) -> Figure:
    """Each measure against the labels spent. Bands are 95% intervals of the difference from `exact`."""
    figure = Figure(figsize=(3.3 * len(boards), 11), layout="constrained")
    panels = figure.subplots(len(LINES), len(boards), sharex="col", squeeze=False)
    for column, board in zip(panels.T, boards, strict=True):
        spent = range(K, board.budget + 1, K)
        for axes, line in zip(column, LINES.values(), strict=True):
            reference = [board.values("exact", *line, labels) for labels in spent]
            for method in ENTRIES:
                values = [board.values(method, *line, labels) for labels in spent]
                gaps = np.array([board.estimate(a - b) for a, b in zip(values, reference, strict=True)])
                mean, low, high = gaps.T + np.mean(reference, axis=(1, 2))
                (drawn,) = axes.plot(spent, mean, "-" if method in OURS else "--", label=method)
                axes.fill_between(spent, low, high, color=drawn.get_color(), alpha=0.12, lw=0)
            axes.grid(alpha=0.3)
        column[0].set_title(board.title.partition(",")[0], parse_math=False)
        column[-1].set(xlabel="labels spent", xticks=spent)
    for axes, name in zip(panels[:, 0], LINES, strict=True):
        axes.set_ylabel(name)
    figure.legend(
        *panels[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False
    )
    return figure


def reliability(boards: Sequence[Board]) -> Figure:
    """Predicted against observed share of relevant pictures; the diagonal is perfect."""
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, method in zip(panels, ("exact, grid", "exact, collect"), strict=True):
        for board in boards:
            count, predicted, observed = chance_bins(board, method)
            shown = (count >= 20) & (observed > 0)
            axes.loglog(
                predicted[shown] / count[shown], observed[shown] / count[shown], "o-", label=board.title
            )
        axes.loglog([1e-4, 1], [1e-4, 1], "k:")
        axes.set(title=f"{method} (odd classes)", xlabel="predicted probability")
    panels[0].set_ylabel("share that is relevant")
    for text in panels[0].legend(frameon=False, fontsize="small").get_texts():
        text.set_parse_math(False)
    return figure
