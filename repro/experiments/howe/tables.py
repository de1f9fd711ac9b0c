"""Howe's tables and ours. Each function that takes a run also writes its table to the run's folder."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from repro.experiments.howe import paper
from repro.experiments.howe.concepts import all_classes, concepts, uses_howes_concepts
from repro.experiments.howe.evidence import Areas
from repro.experiments.howe.paper import BOOSTERS, METHODS, REPRESENTATIONS
from repro.experiments.howe.results import (
    SHORT,
    all_class_evidence,
    areas_of,
    main_evidence,
    measure,
    round_seconds,
)
from repro.experiments.howe.speed import LEARNERS
from repro.experiments.howe.sweeps import OTHER, TIEU_VIOLA, tieu_viola_areas
from repro.experiments.run import Run
from repro.experiments.tables import Table

AREA = "% area under the recall-precision curve, as mean ± deviation over the replications."
MARKS = "Bold: the best method for a concept and representation. Underlined: the best for a concept. "
MARKS += "Both marks extend to results whose deviations overlap the best."


def table1(run: Run) -> Table:
    rows = _table1_rows(run)
    return _save(run, "howe_table1", rows, _marked(rows, f"Howe's Table 1: {AREA} {MARKS}{_source(run)}"))


def table2(run: Run, other_weights: bool = False) -> Table:
    """Round one of Table 1's fits; or one round under the first weights that the run does not use."""
    weights = OTHER[run.settings.first_weights] if other_weights else run.settings.first_weights
    rows = _table2_rows(run, weights)
    caption = f"Howe's Table 2, a single round with {weights} first weights: {AREA}{_source(run)}"
    view = _wide(rows[rows.method != "chance"], _text(rows))
    chance = _text(rows)[rows.method == "chance"].set_axis(rows.concept[rows.method == "chance"])
    view["chance"] = chance[view.index.get_level_values("concept")].to_numpy()
    return _save(
        run, f"howe_table2_{weights}" if other_weights else "howe_table2", rows, Table(view, caption)
    )


def paper_table(number: int) -> Table:
    """Table 1 or 2 as printed, with the marks worked out again from the caption's rule."""
    printed = {1: paper.TABLE1, 2: paper.TABLE2}[number]
    rows = pd.DataFrame(
        {
            "concept": concept,
            "representation": name,
            "method": method,
            "value": value,
            "sd": sd,
            "paper": np.nan,
        }
        for (concept, method), pairs in printed.items()
        for name, (value, sd) in zip(REPRESENTATIONS, pairs, strict=True)
    )
    caption = f"Table {number} as the paper prints it, for its own 20,100 pictures."
    if number == 1:
        return _marked(rows, caption)
    view = _wide(rows, _text(rows))
    return Table(view.assign(chance=[str(paper.CHANCE[concept]) for concept, _ in view.index]), caption)


def cells(run: Run) -> pd.DataFrame:
    """Every cell of Tables 1 and 2: its `table`, keys, `value`, and the `paper`'s value if there is one."""
    first, second = _table1_rows(run), _table2_rows(run, run.settings.first_weights)
    return pd.concat(
        [first.assign(table="howe_table1"), second.assign(table="howe_table2")], ignore_index=True
    )


def control_table(run: Run) -> Table:
    """The control under both metrics, and the two single queries of the paper's section 2."""
    main, metric = main_evidence(run).areas, run.settings.control_metric
    areas: Areas = {}
    for name in REPRESENTATIONS:
        other = measure(run, name, ["control"], control_metric=OTHER[metric])
        areas[name, f"control, {metric}"] = main[name, "control"]
        areas[name, f"control, {OTHER[metric]}"] = other["control"]["area"]
        areas[name, "mean of the positives"] = main[name, "mean"]
        areas[name, "one good exemplar"] = main[name, "good"]
    rows = _rows(run, areas)
    return _save(run, "howe_controls", rows, Table(_wide(rows, _text(rows)), f"Without boosting: {AREA}"))


def speed_table(run: Run) -> Table:
    rows = pd.DataFrame(
        {"representation": name, "method": learner, "value": times.mean(), "sd": times.std(ddof=1)}
        for name, seconds in round_seconds(run).items()
        for learner, times in zip(LEARNERS, 1000 * seconds.T, strict=True)
    )
    caption = "Processor milliseconds a round on one training half, preparation included."
    return _save(
        run, "howe_speed", rows, Table(_wide(rows, rows.value.map("{:.2f}".format), ["method"]), caption)
    )


def extension_table(run: Run) -> Table:
    """Newer features, and an RBF SVM (C = 10, scikit-learn's default width), under Howe's protocol."""
    deep = run.settings.profile == "extended"
    areas: Areas = {}
    for name in (*SHORT, "classic", "dinov2") if deep else (*SHORT, "classic"):
        found = areas_of(name, measure(run, name, (*METHODS, "svm")))
        areas |= {key: area for key, area in found.items() if not key[1].startswith("base")}
    rows = _rows(run, areas)
    caption = f"Beyond the paper: {AREA} {MARKS}" + (
        "" if deep else " This profile leaves out the deep features."
    )
    return _save(run, "howe_extension", rows, _marked(rows, caption))


def all_classes_table(run: Run) -> Table:
    evidence = all_class_evidence(run)
    photos = run.collection(run.settings.dataset)
    numbers = np.asarray(photos.labels)[[concept.positives[0] for concept in all_classes(run)]]
    groups = {"all": numbers >= 0, "odd-numbered": numbers % 2 == 1}
    rows = pd.DataFrame(
        {"classes": group, "representation": name, "method": method, **estimate._asdict()}
        for (group, members), method, name in product(groups.items(), (*METHODS, "mean", "good"), SHORT)
        if members.any()
        for estimate in [evidence.estimate(evidence.areas[name, method][members])]
    ).replace({"method": {"mean": "mean of the positives", "good": "one good exemplar"}})
    text = rows.apply("{0.value:.1f} ({0.low:.1f} to {0.high:.1f})".format, axis=1)
    caption = (
        f"Mean % area over {len(numbers)} classes, one replication each, with 95% intervals over classes."
    )
    return _save(run, "howe_all_classes", rows, Table(_wide(rows, text, ["classes", "method"]), caption))


def tieu_viola_table(run: Run) -> Table:
    """How near each reconstruction comes to what the paper says of its matrix, and how well it retrieves."""
    variants: dict[str, tuple[dict, Areas]] = {"3 x 3 filters, cut at 2.5": ({}, main_evidence(run).areas)}
    variants |= {label: (TIEU_VIOLA[label], areas) for label, areas in tieu_viola_areas(run).items()}
    records = []
    for label, (options, areas) in variants.items():
        X = run.features(run.settings.dataset, "tieu_viola", **options)
        record = {"variant": label, "entries a picture": X.nnz / X.shape[0]}
        record["% empty pictures"] = 100 * np.mean(np.diff(X.indptr) == 0)
        records.append(
            record | {m: areas["tieu_viola", m][:, : run.settings.sweep_replications].mean() for m in METHODS}
        )
    rows = pd.DataFrame(records)
    caption = "Tieu-Viola's size, and mean % area on the sweeps' replications. "
    caption += "The paper has about 500 entries a picture, and a third of its pictures are empty."
    return _save(run, "howe_tieu_viola", rows, Table(rows.set_index("variant").map("{:.1f}".format), caption))


def marks(rows: pd.DataFrame, group: list[str]) -> pd.Series:
    """The paper's rule: the best of each group, and all whose mean ± deviation overlaps the best one's."""
    best = rows.loc[rows.groupby(group).value.transform("idxmax")]
    return rows.value + rows.sd.fillna(0) >= (best.value - best.sd.fillna(0)).to_numpy() - 1e-9


def _table1_rows(run: Run) -> pd.DataFrame:
    areas = {key: area for key, area in main_evidence(run).areas.items() if key[1] in METHODS}
    return _rows(run, areas, paper.TABLE1)


def _table2_rows(run: Run, weights: str) -> pd.DataFrame:
    areas: Areas = {}
    for name in REPRESENTATIONS:
        if weights == run.settings.first_weights:
            found = main_evidence(run).areas
        else:
            found = areas_of(name, measure(run, name, BOOSTERS, rounds=1, first_weights=weights))
        areas |= {(name, booster): found[name, f"base {booster}"] for booster in BOOSTERS}
    printed = paper.CHANCE if uses_howes_concepts(run) else {}
    chance = pd.DataFrame(
        {"dataset": run.collection(c.dataset).name, "concept": c.name, "method": "chance", "value": c.chance}
        | {"paper": printed.get(c.name, np.nan)}
        for c in concepts(run)
    )
    return pd.concat([_rows(run, areas, paper.TABLE2), chance], ignore_index=True)


def _rows(run: Run, areas: Areas, printed: paper.Printed | None = None) -> pd.DataFrame:
    records = []
    for (number, concept), ((name, method), area) in product(enumerate(concepts(run)), areas.items()):
        means = pd.Series(area[number].mean(axis=1))
        theirs = np.nan
        if printed and uses_howes_concepts(run):
            theirs = printed[concept.name, method][REPRESENTATIONS.index(name)][0]
        keys = {"concept": concept.name, "representation": name, "method": method}
        numbers = {"value": means.mean(), "sd": means.std(), "paper": theirs}
        records.append({"dataset": run.collection(concept.dataset).name, **keys, **numbers})
    return pd.DataFrame(records)


def _text(rows: pd.DataFrame) -> pd.Series:
    def part(column: str, pattern: str) -> pd.Series:
        return rows[column].map(lambda number: "" if np.isnan(number) else pattern.format(number))

    return part("value", "{:.1f}") + part("sd", " ± {:.1f}") + part("paper", " ({:.1f})")


def _wide(
    rows: pd.DataFrame, values: pd.Series, index: Sequence[str] = ("concept", "method")
) -> pd.DataFrame:
    return rows.assign(cell=values).pivot_table("cell", list(index), "representation", "first", sort=False)


def _marked(rows: pd.DataFrame, caption: str) -> Table:
    bold, underline = (
        _wide(rows, marks(rows, group)) for group in (["concept", "representation"], ["concept"])
    )
    return Table(_wide(rows, _text(rows)), caption, bold, underline)


def _source(run: Run) -> str:
    return " In brackets: the paper's value, for other Corel pictures." if uses_howes_concepts(run) else ""


def _save(run: Run, name: str, rows: pd.DataFrame, table: Table) -> Table:
    if "dataset" not in rows:
        rows = rows.assign(dataset=run.collection(run.settings.dataset).name)[["dataset", *rows]]
    return run.save_table(name, rows, table)
