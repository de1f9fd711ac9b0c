"""Run the named benchmarks, or all of them, and print one Markdown table."""

import argparse
import pkgutil
from importlib import import_module
from pathlib import Path

from benchmarks.harness import CASES, Row, Timing

HEADER = "| Work | Ours | Peer or limit | Its cost | Ratio | Note |\n" + "|---" * 6 + "|"


def cost(timing: Timing | None) -> str:
    if timing is None:
        return ""
    duration = f"{timing.seconds:.3g} s" if timing.seconds >= 0.9995 else f"{timing.seconds * 1000:.3g} ms"
    return duration if timing.peak_mb is None else f"{duration}, {timing.peak_mb:,.0f} MB"


def times(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 20 else f"{ratio:.1f}x" if ratio >= 3 else f"{ratio:.2f}x"


def line(row: Row) -> str:
    ratio = ""
    if row.peer:
        speed_up = row.peer.seconds / row.ours.seconds
        ratio = f"{times(speed_up)} faster" if speed_up >= 1 else f"{times(1 / speed_up)} slower"
    cells = [row.work, cost(row.ours), row.peer_name, cost(row.peer), ratio, row.note]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if module.name != "__main__":
            import_module(f"benchmarks.{module.name}")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(CASES))
    names = parser.parse_args().names or list(CASES)
    if unknown := set(names) - set(CASES):
        parser.error(f"unknown benchmark: {', '.join(sorted(unknown))}")
    print(HEADER)
    for name in names:
        for row in CASES[name]():
            print(line(row), flush=True)


if __name__ == "__main__":
    main()
