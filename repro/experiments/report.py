"""The replication report: both papers' claims, judged by one rule."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby
from math import inf

import pandas as pd
from matplotlib.figure import Figure

from repro.experiments import howe
from repro.experiments.niu import claims as niu_claims
from repro.experiments.niu import tables as niu_tables
from repro.experiments.niu.study import Results
from repro.experiments.run import DEMO_NOTICE, Run
from repro.experiments.tables import Table
from repro.experiments.verdicts import RULE, Claim, Comparison


class Report:
    """Collects sections as a notebook shows them, and writes them to `report.md`."""

    def __init__(self, run: Run) -> None:
        self.run = run
        notice = f"**{DEMO_NOTICE}**" if run.demo else f"Profile: `{run.settings.profile}`."
        self._parts = [
            "# Which of the papers' claims hold?",
            f"{notice} Written by `repro reproduce`. The [tables and figures](tables.md) are the evidence.",
        ]

    def add(self, heading: str, *contents: str | Table) -> "Section":
        """Append a section, and return it for display."""
        texts = [part.markdown() if isinstance(part, Table) else part for part in contents]
        self._parts.append("\n\n".join([f"## {heading}", *texts]))
        self.run.write("report.md", "\n\n".join(self._parts).replace("\n\n\n", "\n\n"))
        return Section(self._parts[-1])

    def add_figure(self, heading: str, text: str, name: str, figure: Figure) -> Figure:
        self.add(heading, text, f"![{heading}](figures/{name}.png)")
        return self.run.save_figure(name, figure)


class Section(str):
    """Markdown that a notebook renders."""

    def _repr_markdown_(self) -> str:
        return str(self)


def rule() -> str:
    """How a verdict comes about."""
    return "\n\n".join([RULE, howe.INTERVALS, niu_claims.INTERVALS])


def verdicts(run: Run, claims: Sequence[Claim]) -> Table:
    """A row per claim."""
    rows = []
    for claim in claims:
        count, deciding = Counter(c.outcome for c in claim.comparisons), claim.deciding
        tally = f"{count['supported']} supported, {count['refuted']} refuted, {count['open']} open"
        paper = "" if deciding.paper is None else f"; paper {deciding.paper:{_format(claim)}}"
        rows.append(
            {
                "claim": claim.key,
                "text": claim.text,
                "verdict": claim.verdict,
                "paper's evidence": claim.evidence,
                "ours": f"{tally}; needs {claim.required}",
                "deciding comparison": f"{deciding.label}: {deciding.ours:{_format(claim)}}{paper}",
            }
        )
    cells = pd.DataFrame(rows)
    view = cells.set_index("claim")
    caption = (
        "H: Howe, in points of % area or as a ratio of times. N: Niu, Cheng and Lu, in precision. The"
        " deciding comparison is the weakest one that the claim needs, with our 95% interval."
    )
    return run.save_table("report_verdicts", cells, Table(view, caption, view.eq(view["verdict"], axis=0)))


def comparisons(run: Run, claims: Sequence[Claim]) -> Table:
    """A row per comparison."""
    pairs = [(claim, comparison) for claim in claims for comparison in claim.comparisons]
    cells = pd.DataFrame(
        {"claim": claim.key, "comparison": c.label, "unit": claim.unit, **c.ours._asdict(), "paper": c.paper}
        | {"claimed": _claimed_range(c), "outcome": c.outcome}
        for claim, c in pairs
    )
    view = cells.set_index(["claim", "comparison"])[["claimed", "outcome"]]
    view.insert(1, "ours", [f"{c.ours:{_format(claim)}}" for claim, c in pairs])
    view.insert(1, "paper", ["" if c.paper is None else f"{c.paper:{_format(claim)}}" for claim, c in pairs])
    return run.save_table("report_comparisons", cells, Table(view, "Every comparison behind the verdicts."))


def sensitivity(
    run: Run, paper: str, claims: Sequence[Claim], variations: Mapping[str, Sequence[Claim]]
) -> Table:
    """The verdicts under each other choice. The caption says which can flip."""
    cells = pd.DataFrame(
        {"choice": choice, "claim": claim.key, "verdict": claim.verdict}
        for choice, judged in {"as reported": claims, **variations}.items()
        for claim in judged
    )
    view = cells.pivot_table("verdict", "choice", "claim", "first", sort=False)
    view = view.loc[:, view[1:].notna().any()]
    changed = view.notna() & (view != view.iloc[0])
    flips = (view == "holds").any() & (view == "does not hold").any()
    caption = (
        f"{paper}. Bold: not the reported verdict. Can flip between holding and not holding:"
        f" {', '.join(view.columns[flips]) or 'none'}. Can move only to or from inconclusive:"
        f" {', '.join(view.columns[changed.any() & ~flips]) or 'none'}."
    )
    return run.save_table(
        f"report_sensitivity_{paper.lower()}", cells, Table(view.fillna(""), caption, changed)
    )


def status(run: Run) -> Table:
    """What each table and figure of the papers has become here."""
    digits = "same data" if run.settings.digits == "usps" else "substitute data"
    rows = [
        ("Howe", "Tables 1 and 2", "substitute data", "the features' details and the control"),
        ("Howe", "Figure 1", "reconstruction", "drawn from vectors that VBoost computes"),
        ("Niu", "Tables I to III", digits, "the start, the unit of Eq. 7, KLR_bmal and batch QUIRE"),
        ("Niu", "Table IV, Figures 2 and 3", "substitute data", "the same, and the wavelet and scaling"),
        ("Niu", "Figure 1", "reconstruction", "drawn from the sampler, on made-up points"),
    ]
    cells = pd.DataFrame(rows, columns=["paper", "item", "status", "what we reconstructed"])
    return run.save_table("report_status", cells, Table(cells.set_index(["paper", "item"])))


def paper_against_ours(run: Run, digits: Results, photos: Results) -> Figure:
    """Every table cell that the papers print, against ours."""
    panels = {f"Howe, Table {name[-1]} (% area)": rows for name, rows in howe.cells(run).groupby("table")}
    for data, layouts in groupby(niu_tables.LAYOUTS.items(), lambda layout: layout[1][1]):
        results, numbers = {"digits": digits, "photos": photos}[data], dict(layouts)
        title = f"Niu, Table {', '.join(layout[0] for layout in numbers.values())} (precision)"
        panels[title] = pd.concat([niu_tables.cells(results, number) for number in numbers])

    figure = Figure(figsize=(9.5, 9), layout="constrained")
    for axes, (title, rows) in zip(figure.subplots(2, 2).ravel(), panels.items(), strict=True):
        rows = rows.dropna(subset="paper")
        axes.set(title=title, xlabel="paper", ylabel="ours")
        if rows.empty:
            axes.text(0.5, 0.5, "these concepts are not the paper's", ha="center", transform=axes.transAxes)
            continue
        for (method, cells), marker in zip(rows.groupby("method", sort=False), "sv^Do", strict=False):
            axes.scatter(cells["paper"], cells["value"], label=method, marker=marker, s=28, alpha=0.7)
        span = [rows[["paper", "value"]].min(axis=None), rows[["paper", "value"]].max(axis=None)]
        axes.plot(span, span, "k:", lw=1)
        if title.startswith("Howe"):
            axes.set(xscale="log", yscale="log")
        agreement = rows["paper"].rank().corr(rows["value"].rank()) if rows["value"].nunique() > 1 else 0
        axes.legend(title=f"rank correlation {agreement:.2f}", fontsize="small")
    if run.demo:
        figure.supxlabel("The paper's values are for USPS and Corel.")
    return figure


def _format(claim: Claim) -> str:
    return "+.3f" if claim.unit == "precision" else "+.1f" if claim.unit.startswith("points") else ".2f"


def _claimed_range(comparison: Comparison) -> str:
    bounds = (("above", comparison.above), ("below", comparison.below))
    return " and ".join(f"{side} {bound:g}" for side, bound in bounds if abs(bound) < inf)
