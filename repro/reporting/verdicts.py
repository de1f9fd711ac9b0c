"""The table of verdicts: a row per claim, with what other reconstructions and more data make of it."""

import pandas as pd

from repro.reporting.tables import Table, formatted

DEPENDS = "depends on the reconstruction"
MORE_DATA = ("more queries", "all classes")
_CAPTION = (
    "Claims H are Howe's, and their differences are in percentage points of the measure, or are ratios of"
    " times. There is no H10. Claims N are those of Niu, Cheng and Lu, and their differences are in"
    " precision. The deciding comparison is the weakest one that the claim needs, with our 95% interval in"
    " square brackets."
)


def verdict_table(judged: pd.DataFrame) -> tuple[pd.DataFrame, Table]:
    """From the comparisons that `Run.save_verdicts` writes, a row per claim: as cells, and laid out."""
    cells = pd.DataFrame(_row(rows) for _, rows in judged.groupby("claim", sort=False))
    view = cells.set_index("claim").drop(columns="our reconstruction")
    view = view.loc[:, view.ne("").any()]
    return cells, Table(view, _CAPTION, view.eq(view["verdict"], axis=0))


def _row(cases: pd.DataFrame) -> dict[str, str]:
    rows, others = cases[cases["kind"] == "reported"], cases.drop_duplicates("choice").set_index("choice")
    first, count = rows.iloc[0], rows["outcome"].value_counts()
    readings = others[others["kind"].isin(["reported", "reconstruction"])]["verdict"]
    verdict = first["verdict"]
    if {"holds", "does not hold"} <= set(readings):
        decided = readings[(readings != verdict) & (readings != "inconclusive")]
        sides = (f"{other} with: {'; '.join(which.index)}" for other, which in decided.groupby(decided))
        verdict = f"{DEPENDS} (with ours: {verdict}. It {'. It '.join(sides)})"
    elif verdict == "does not hold":
        for choice, fair in others[others["kind"] == "control"]["verdict"].items():
            if fair != first["verdict"]:
                verdict = f"{DEPENDS} (with ours: does not hold, but only through a baseline of ours"
                verdict += f" that does not beat random picks here; {choice}: {fair})"
            elif (
                rows.query("deciding")["comparison"].item()
                not in cases.query("choice == @choice")["comparison"].tolist()
            ):
                verdict += f" (also {choice})"
    digits = {"precision": "+.3f", "points": "+.1f"}.get(first["unit"], ".2f")
    patterns = ("{comparison}: {value:#} [{low:#}, {high:#}], claimed {claimed}", "; paper {paper:#}")
    tally = ", ".join(f"{count.get(outcome, 0)} {outcome}" for outcome in ("supported", "refuted", "open"))
    return {
        "claim": first["claim"],
        "text": first["text"],
        "verdict": verdict,
        "our reconstruction": first["verdict"],
        "on more data": "; ".join(
            f"{c}: {v}" for c, v in others["verdict"].items() if c.startswith(MORE_DATA)
        ),
        "paper's evidence": first["source"],
        "ours": f"{tally}; needs {first['needed']}",
        "deciding comparison": formatted(
            rows[rows["deciding"]], *(p.replace("#", digits) for p in patterns)
        ).iloc[0],
    }
