"""Rows as Markdown, and their place in docs/speed.md."""

import os
import re
from pathlib import Path

from benchmarks.harness import Row, Timing

PAGE = Path(__file__).parents[1] / "docs/speed.md"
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
    if row.ours and row.peer:
        speed_up = row.peer.seconds / row.ours.seconds
        ratio = f"{times(speed_up)} faster" if speed_up >= 1 else f"{times(1 / speed_up)} slower"
    cells = [row.work, cost(row.ours), row.peer_name, cost(row.peer), ratio, row.note]
    return f"| {' | '.join(cells)} |"


def write(table: str, rows: list[Row]) -> None:
    """Replace what stands between this table's two marks."""
    start, end = f"<!-- {table} -->\n", "<!-- end -->"
    before, _, rest = PAGE.read_text("utf-8").partition(start)
    lines = [HEADER, *map(line, rows), "", f"Measured on {hardware(table == 'gpu')}.", ""]
    PAGE.write_text(before + start + "\n".join(lines) + rest[rest.index(end) :], "utf-8")


def hardware(with_gpu: bool) -> str:
    facts = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    names = {"avx2": "AVX2", "avx512f": "AVX-512", "avx512_bf16": "bfloat16"}
    has = ", ".join(name for flag, name in names.items() if flag in facts.get("flags", "").split())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    found = f"{len(os.sched_getaffinity(0))} cores ({facts.get('model name')}; {has})"
    found += f" with {memory:.0f} GB of memory"
    if with_gpu:
        import torch

        found += f", and one {torch.cuda.get_device_name()} under torch {torch.__version__}"
    return found
