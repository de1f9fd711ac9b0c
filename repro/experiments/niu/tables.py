"""Tables I to IV, with the paper's number beside each of ours."""

import numpy as np
import pandas as pd

from repro.experiments.niu.published import BATCH_SIZES, TABLE_SCOPES
from repro.experiments.niu.study import CANDIDATES, ROWS, Results, Study
from repro.experiments.run import Run
from repro.experiments.tables import Table

# number -> name, data, round, batch sizes, scopes
LAYOUTS: dict[int, tuple[str, str, int, tuple[int | str, ...], tuple[int, ...]]] = {
    1: ("I", "digits", 1, (10,), TABLE_SCOPES),
    2: ("II", "digits", 2, (10,), TABLE_SCOPES),
    3: ("III", "digits", 1, (*BATCH_SIZES, "mean"), (20,)),
    4: ("IV", "photos", 4, (*BATCH_SIZES, "mean"), (20,)),
}


def cells(results: Results, number: int) -> pd.DataFrame:
    """A row per cell. `sd` is across queries, and `unlabelled` leaves the labelled pictures out."""
    _, _, round_, batch_sizes, scopes = LAYOUTS[number]

    def per_query(results: Results, method: str, k: int | str, scope: int) -> np.ndarray:
        sizes = [k] if isinstance(k, int) else BATCH_SIZES
        return np.mean([results.precision(method, size, round_, [scope]) for size in sizes], axis=0)

    return pd.DataFrame(
        {
            "dataset": results.dataset,
            "method": method,
            "round": round_,
            "scope": scope,
            "batch_size": k,
            "value": (values := per_query(results, method, k, scope)).mean(),
            "sd": values.std(ddof=1),
            "paper": results.paper(method, k, round_, scope),
            "unlabelled": per_query(results.unlabelled(), method, k, scope).mean(),
        }
        for method in ROWS
        for k in batch_sizes
        for scope in scopes
    )


def save(run: Run, results: Results, number: int) -> Table:
    """Write Table I, II, III or IV."""
    name, _, round_, _, scopes = LAYOUTS[number]
    rows = cells(results, number)
    if len(scopes) > 1:
        rows["column"], what = "top " + rows["scope"].astype(str), "Precision with k = 10"
    else:
        rows["column"] = [f"k = {k}" if k != "mean" else k for k in rows["batch_size"]]
        what = "Precision in the top 20"
    rows["text"] = [
        f"{ours:.3f}" + ("" if np.isnan(paper) else f" ({paper:.3f})")
        for ours, paper in zip(rows["value"], rows["paper"], strict=True)
    ]
    wide = rows.pivot(index="method", columns="column").loc[list(ROWS)]
    order = rows["column"].unique()
    values = wide["value"][order].astype(float).round(3)
    caption = (
        f"Niu, Table {name}. {what} after round {round_} on {results.dataset}, labelled pictures included."
        " Our best is bold."
    ) + (" The paper's value is in brackets." if rows["paper"].notna().any() else "")
    table = Table(wide["text"][order], caption, bold=values == values.max())
    return run.save_table(f"niu_table{number}", rows.drop(columns=["column", "text"]), table)


def save_settings(study: Study) -> Table:
    """Write what tuning chose."""
    chosen = [("all", "beta", study.beta)]
    chosen += [(method, *next(iter(study.tuned(method).items()))) for method in CANDIDATES]
    rows = pd.DataFrame(chosen, columns=["method", "setting", "value"])
    view = rows.set_index(["method", "setting"]).map("{:.3g}".format)
    rows.insert(0, "dataset", study.collection.name)
    caption = f"Settings chosen on the development data of {study.collection.name}."
    return study.run.save_table(f"niu_settings_{study.data}", rows, Table(view, caption))
