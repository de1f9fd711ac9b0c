"""The leaderboard's tables."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from repro.experiments.leaderboard.board import ENTRIES, OURS, Board
from repro.experiments.tables import Table
from repro.feedback.rankers import RANKERS


def standings(board: Board) -> Table:
    """Every method on one feature matrix."""
    columns = {
        "whole pool": {method: board.values(method) for method in ENTRIES},
        "odd classes": {method: board.values(method)[1::2] for method in ENTRIES},
        "held-out half": {method: board.values(method, "held out") for method in ENTRIES},
        "erring user": {method: board.values(method, "erring") for method in ENTRIES},
        "positives found": {method: board.values(method, measure="found") for method in ENTRIES},
    }
    caption = (
        f"{board.title}, {board.queries.size} queries. Mean average precision, with the paired difference"
        " from exact and its 95% interval. No setting was chosen on the odd-numbered classes."
    )
    name = f"leaderboard_{board.study.data}_{board.study.features}"
    return _save(name, caption, {heading: (board, values) for heading, values in columns.items()})


def samplers_alone(boards: Sequence[Board]) -> Table:
    """The sampler axis: each method's labels, all ranked by `exact`."""
    caption = "Samplers alone: mean average precision when the exact ranker gets each method's labels."
    return _across(
        "leaderboard_samplers",
        caption,
        boards,
        lambda board: {method: board.values(method, measure="ranked by exact") for method in ENTRIES},
    )


def rankers_alone(boards: Sequence[Board]) -> Table:
    """The ranker axis: the labels that `exact` asked for, under each ranker."""
    caption = "Rankers alone: mean average precision when each ranker gets the labels that exact asked for."
    return _across(
        "leaderboard_rankers",
        caption,
        boards,
        lambda board: {ranker: board.values("exact", measure=f"ranked by {ranker}") for ranker in RANKERS},
    )


def calibration(boards: Sequence[Board]) -> Table:
    """How far to trust `probabilities` and `unseen_relevant`."""
    rows = []
    for board in boards:
        for method in OURS:
            said, true = (board.values(method, measure=m)[1::2] for m in ("estimated unseen", "unseen"))
            ratios = (said + 1) / (true + 1)
            count, predicted, observed = chance_bins(board, method)
            rows.append(
                {"data": board.title, "method": method, "unseen": true.mean(), "estimated": said.mean()}
                | {"median ratio": np.median(ratios), "within 2x": np.mean(np.abs(np.log2(ratios)) <= 1)}
                | {"calibration error": np.abs(predicted - observed).sum() / max(count.sum(), 1)}
            )
    cells = pd.DataFrame(rows)
    caption = (
        "Calibration on the odd-numbered classes, when the budget is spent. Relevant pictures without a"
        " label, their estimate, the ratio of the two (each plus one) and the share of queries where it is"
        " within a factor of 2; then the probabilities' expected calibration error, per unlabelled picture."
    )
    view = cells.set_index(["data", "method"]).map(
        lambda number: f"{number:,.0f}" if number >= 10 else f"{number:.2g}"
    )
    return boards[0].study.run.save_table("leaderboard_calibration", cells, Table(view, caption))


def chance_bins(board: Board, method: str) -> np.ndarray:
    """Per bin of probability, on the odd classes: pictures, predicted and truly relevant ones."""
    records = board.records
    chosen = (records["method"] == method) & (records["labels"] == board.budget)
    chosen &= records["query"].isin(board.queries[1::2].ravel())
    return np.sum(records.loc[chosen, "bins"].dropna().tolist(), axis=0)


def _across(
    name: str, caption: str, boards: Sequence[Board], values: Callable[[Board], dict[str, np.ndarray]]
) -> Table:
    return _save(name, caption, {board.title: (board, values(board)) for board in boards})


def _save(name: str, caption: str, columns: Mapping[str, tuple[Board, Mapping[str, np.ndarray]]]) -> Table:
    rows = []
    for heading, (board, by_method) in columns.items():
        digits = ".1f" if heading == "positives found" else ".3f"
        for method, values in by_method.items():
            gap = board.estimate(values - by_method["exact"])
            text = f"{values.mean():{digits}}" + ("" if method == "exact" else f" ({gap:+{digits}})")
            rows.append(
                {"dataset": board.study.collection.name, "representation": board.study.features}
                | {"method": method, "measure": heading, "value": values.mean(), "sd": values.std(ddof=1)}
                | {"difference": gap.value, "low": gap.low, "high": gap.high, "text": text}
            )
    cells = pd.DataFrame(rows)
    view, means = (cells.pivot_table(v, "method", "measure", "first", sort=False) for v in ("text", "value"))
    return board.study.run.save_table(
        name, cells.drop(columns="text"), Table(view, caption, means == means.max())
    )
