"""Draws the manual's pictures: the chart of the first table in docs/performance.md, and the README's flame graphs.

The flame graphs are of the profile that `./dev run` has left in build/example.
"""

import itertools
import subprocess
import sys
import zlib
from pathlib import Path
from typing import Iterator

import matplotlib
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

Stack = tuple[list[str], int]  # The root comes first.
Box = tuple[str, int, int, int]  # Name, depth, left edge, width.
CHARACTERS_ACROSS, HEIGHT, SHARES = 150, 17, [0.25, 0.75]


def save(figure: Figure, path: str) -> None:
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "psym"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def draw_chart() -> None:
    page = Path("docs/performance.md").read_text()
    lines = page[page.index("| Workload"):].splitlines()[2:]
    rows = [line.split("|")[1:-1] for line in itertools.takewhile(lambda line: "**" not in line, lines)]
    figure = Figure(figsize=(9, 5.5), layout="constrained")
    for axes, column, peer in zip(figure.subplots(1, 2, sharey=True), (2, 3), ("pprof", "gimli's bare lookups")):
        ratios = [float(row[column]) for row in reversed(rows)]
        bars = axes.barh([row[0].strip() for row in reversed(rows)], ratios,
                         color=["tab:blue" if ratio >= 1 else "tab:red" for ratio in ratios])
        axes.bar_label(bars, fmt="%.1f", padding=2)
        axes.axvline(1, color="black", linewidth=0.8)
        axes.margins(x=0.12, y=0.01)
        axes.set_title(f"Times as fast as {peer}")
    save(figure, "docs/performance.svg")


def folded_stacks(psym: str, profile: str) -> list[Stack]:
    text = subprocess.check_output([psym, "-q", "-symbolize=none", "--format", "folded", profile], text=True)
    return sorted((line.rpartition(" ")[0].split(";"), int(line.rpartition(" ")[2])) for line in text.splitlines())


def boxes(stacks: list[Stack], depth: int = 0, left: int = 0) -> Iterator[Box]:
    for name, group in itertools.groupby(stacks, lambda stack: stack[0][depth:depth + 1]):
        above = list(group)
        width = sum(weight for _, weight in above)
        if name:
            yield name[0], depth, left, width
            yield from boxes(above, depth + 1, left)
        left += width


def draw_flame_graphs(psym: str) -> None:
    graphs = {title: list(boxes(folded_stacks(psym, f"build/example/{name}")))
              for title, name in (("Before", "cpu.prof"), ("After", "cpu.pb.gz"))}
    total = sum(width for _, depth, _, width in graphs["After"] if depth == 0)
    figure = Figure(figsize=(10, 2.7), layout="constrained")
    for axes, share, (title, graph) in zip(figure.subplots(1, 2, width_ratios=SHARES), SHARES, graphs.items()):
        for name, depth, left, width in (box for box in graph if box[1] < HEIGHT):
            shade = zlib.crc32(name.encode()) % 100 / 400
            colour = matplotlib.colormaps["Greys" if title == "Before" else "YlOrRd"](0.2 + shade)
            axes.add_patch(Rectangle((left, depth), width, 1, facecolor=colour, edgecolor="white", linewidth=0.5))
            room = int(width / total * share * CHARACTERS_ACROSS) - 1
            if room >= 5:
                axes.text(left + total / 400, depth + 0.45, name if len(name) <= room else f"{name[:room - 1]}…",
                          family="monospace", size=7.5, va="center")
        axes.set(xlim=(0, total), ylim=(0, HEIGHT))
        axes.set_title(title, loc="left", size=10, pad=2)
        axes.axis("off")
    save(figure, "docs/before-after.svg")


if __name__ == "__main__":
    draw_flame_graphs(sys.argv[1])
    draw_chart()
