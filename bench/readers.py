#!/usr/bin/env python3
"""Times psym's readers beside pprof, jeprof and perf script, and exits 0 when every target holds.

The inputs are made on first use and kept in FOLDER. Each figure is the best of several runs.
"""

import argparse
import dataclasses
import os
import random
import resource
import struct
import subprocess
import sys
import time
from pathlib import Path
from typing import Callable, Iterator, Sequence, Union

Command = Sequence[Union[str, Path]]

INPUT_BYTES = 100_000_000
CODE_START, CODE_BYTES, ADDRESS_COUNT = 0x55d0c0000000, 64 << 20, 200_000
MEMORY_MAP = f"{CODE_START:x}-{CODE_START + CODE_BYTES:x} r-xp 00001000 08:01 7 /srv/server\n".encode()
PYTHON = Path("/usr/bin/python3").resolve()
PYTHON_WORK = "import ast, glob, os\nfor path in glob.glob(os.path.dirname(os.__file__) + '/*.py'):" \
              " compile(ast.parse(open(path, 'rb').read()), path, 'exec')"


def random_stacks() -> Iterator[list[int]]:
    """Each stack keeps some callers of the one before, as stacks of one program do."""
    rng = random.Random(1)
    addresses = [CODE_START + rng.randrange(1, CODE_BYTES) for _ in range(ADDRESS_COUNT)]
    stack: list[int] = []
    while True:
        callers = stack[rng.randrange(1, 12):][-30:]
        stack = rng.choices(addresses, k=rng.randrange(2, 12)) + callers
        yield stack


def write_profile(path: Path, header: bytes, encode: Callable[[list[int]], bytes], trailer: bytes) -> None:
    stacks = random_stacks()
    with path.open("wb") as file:
        size = file.write(header)
        while size < INPUT_BYTES:
            size += file.write(encode(next(stacks)))
        file.write(trailer + MEMORY_MAP)


def make_cpu(path: Path) -> None:
    write_profile(path, struct.pack("<5Q", 0, 3, 0, 10000, 0),
                  lambda stack: struct.pack(f"<{len(stack) + 2}Q", 1, len(stack), *stack), struct.pack("<3Q", 0, 1, 0))


def make_heap(path: Path) -> None:
    write_profile(path, b"heap profile: 1: 64 [2: 128] @ heap_v2/524288\n",
                  lambda stack: f"1: 64 [2: 128] @ {' '.join(map(hex, stack))}\n".encode(), b"\nMAPPED_LIBRARIES:\n")


def make_jemalloc(path: Path) -> None:
    settings = f"prof:true,prof_final:true,prof_accum:true,lg_prof_sample:12,prof_prefix:{path}"
    subprocess.run([PYTHON, "-c", PYTHON_WORK], check=True,
                   env={"LD_PRELOAD": "libjemalloc.so.2", "MALLOC_CONF": settings, "PYTHONMALLOC": "malloc"})
    next(path.parent.glob(f"{path.name}.*.heap")).rename(path)


def make_perf(path: Path) -> None:
    """A shell starts programs until perf has its fill, and perf then ends it with a signal."""
    loop = f'while {PYTHON} -c "$0" && ls -lR /usr/include | gzip >/dev/null; do :; done'
    subprocess.run(["perf", "record", "-q", "-N", "-e", "cpu-clock", "-c", "20000", "-g", f"--max-size={INPUT_BYTES}B",
                    "-o", str(path), "sh", "-c", loop, PYTHON_WORK])
    if not path.exists() or path.stat().st_size < INPUT_BYTES:
        raise RuntimeError("perf could not record; see kernel.perf_event_paranoid")


@dataclasses.dataclass
class Row:
    name: str
    make: Callable[[Path], None]
    psym_options: Command
    peer: Command  # The input is added as the last word.
    target: float


@dataclasses.dataclass
class Timing:
    elapsed: float
    processor: float


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def best_of(runs: int, command: Command) -> Timing:
    best = Timing(float("inf"), float("inf"))
    for _ in range(runs):
        started, used = time.perf_counter(), processor_seconds()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                       env={**os.environ, "DEBUGINFOD_URLS": ""})
        best = Timing(min(best.elapsed, time.perf_counter() - started), min(best.processor, processor_seconds() - used))
    return best


def measure(row: Row, psym: Path, folder: Path, runs: int) -> bool:
    path, partial = folder / row.name, folder / f"{row.name}-partial"
    if not path.exists():
        row.make(partial)
        partial.rename(path)
    ours = best_of(runs, [psym, *row.psym_options, path, "-o", folder / "psym.pb.gz"])
    theirs = best_of(runs, [*row.peer, path])
    ratio = theirs.elapsed / ours.elapsed
    print(f"{row.name:9}{path.stat().st_size / 1e6:6.1f} MB   psym {ours.elapsed:.2f} s (CPU {ours.processor:.2f})   "
          f"{Path(row.peer[0]).name} {theirs.elapsed:.2f} s (CPU {theirs.processor:.2f})   "
          f"{ratio:.1f}x, target {row.target:g}x", flush=True)
    return ratio >= row.target


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("psym", type=Path)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("rows", nargs="*", help="cpu, heap, jemalloc or perf; the default is all")
    parser.add_argument("--pprof", default="pprof")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    folder = options.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    pprof = [options.pprof, "-symbolize=none", "-proto", f"-output={folder}/pprof.pb.gz"]
    rows = [Row("cpu", make_cpu, ["-symbolize=none"], pprof, 5),
            Row("heap", make_heap, ["-symbolize=none"], pprof, 5),
            Row("jemalloc", make_jemalloc, ["--prune"], ["jeprof", "--text", "--alloc_space", PYTHON], 10),
            Row("perf", make_perf, [], ["perf", "script", "--no-inline", "-i"], 2)]
    chosen = [row for row in rows if row.name in options.rows or not options.rows]
    if len(chosen) < len(set(options.rows)):
        parser.error("no such row")
    return 0 if all([measure(row, options.psym.resolve(), folder, options.runs) for row in chosen]) else 1


if __name__ == "__main__":
    sys.exit(main())
