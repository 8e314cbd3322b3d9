"""Times psym beside its peers in one run, and compares its frames with pprof's. Exits 0 when every target holds.

A ratio is the peer's figure over psym's: higher is better. psym and pprof do the whole job, from profile to
profile. gimli only turns a list of addresses into demangled frames, and gsymutil into mangled ones.
"""

import argparse
import dataclasses
import fnmatch
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

import workload
from agreement import same_frames, same_spelling
from support import pprofio
from timing import ROOT, Run, race
from workload import Binary

# The least geometric mean, and the least value on any one workload.
Targets = dict[str, tuple[float, float]]
FILE_TARGETS: Targets = {"× pprof": (10, 3.5), "× gimli": (2, 1.2), "× memory": (2, 1), "% agree": (99.9, 99.5),
                         "% spelled": (99, 96)}
STORE_TARGETS: Targets = {"× pprof": (50, 15), "× GSYM": (2, 1), "× convert": (1, 0.5), "× smaller": (2, 1),
                          "% same": (100, 100)}


def run_pprof(binary: Binary, profile: Path, output: Path) -> Run:
    return Run("pprof", "-symbolize=local", "-proto", f"-output={output}", binary.program, profile,
               env={"LLVM_SYMBOLIZER_OPTS": f"--debug-file-directory={binary.folder}"})


@dataclasses.dataclass
class Contest:
    """One workload. Each method returns psym's seconds, and a figure for each target."""

    options: argparse.Namespace
    binary: Binary
    stem: Path
    scratch: Path

    def __post_init__(self) -> None:
        self.profile, self.addresses = Path(f"{self.stem}.pb.gz"), Path(f"{self.stem}.txt")
        self.ours, self.theirs = self.scratch / "psym.pb.gz", self.scratch / "pprof.pb.gz"
        self.psym = Run(self.options.psym, self.profile, "-o", self.ours, env={"PSYM_BINARY_PATH": self.binary.folder})
        self.pprof = run_pprof(self.binary, self.profile, self.theirs)

    def from_files(self) -> tuple[float, list[float]]:
        psym, pprof, gimli = self.psym, self.pprof, Run("gimli-peer", self.binary.debug_file, stdin=self.addresses)
        race(self.options.runs, [psym, pprof, gimli])
        memory = pprof.peak_megabytes() / psym.peak_megabytes()
        if self.binary.debug_file != self.binary.program:  # pprof ignores a debug file's symbols: ask the plain twin.
            run_pprof(Binary.named(f"{self.binary.program.name}-plain"), self.profile, self.theirs).once()
        ours, theirs, show = pprofio.read(self.ours), pprofio.read(self.theirs), self.options.show
        return psym.seconds, [pprof.seconds / psym.seconds, gimli.seconds / psym.seconds, memory,
                              same_frames(ours, theirs, self.binary.aliases(), show), same_spelling(ours, theirs, show)]

    def from_store(self) -> tuple[float, list[float]]:
        store, gsym, queries, output = (self.scratch / name for name in ("store", "gsym", "queries", "stored.pb.gz"))
        self.psym.once()
        add = Run(self.options.psym, "store", "add", "--store", store, self.binary.folder).once()
        convert = Run("llvm-gsymutil", "--quiet", "--convert", self.binary.debug_file, "-o", gsym).once()
        queries.write_text(self.addresses.read_text().replace("\n", f" {gsym}\n"))
        psym = Run(self.options.psym, "--store", store, self.profile, "-o", output)
        lookup = Run("llvm-gsymutil", "--addresses-from-stdin", stdin=queries)
        race(self.options.runs, [psym, self.pprof, lookup])
        stored = sum(file.stat().st_size for file in store.rglob("*") if file.is_file())
        same = same_frames(pprofio.read(output), pprofio.read(self.ours), {}, self.options.show)
        return psym.seconds, [self.pprof.seconds / psym.seconds, lookup.seconds / psym.seconds,
                              convert.seconds / add.seconds, gsym.stat().st_size / stored, same]


def print_row(name: str, milliseconds: str, cells: list[str]) -> None:
    print(f"| {name:20} | {milliseconds:>5} | " + " | ".join(f"{cell:>9}" for cell in cells) + " |", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("psym", help="the psym executable, built for release")
    parser.add_argument("workloads", nargs="*", default=["*-small", "*-large", "jvm-plain-huge"],
                        help="patterns over NAME-FORM-SIZE, such as 'ceph-split-*'")
    parser.add_argument("--store", action="store_true", help="measure runs from a filled store")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", type=int, default=0, metavar="N", help="print N differences for each workload")
    options = parser.parse_intermixed_args()
    targets = STORE_TARGETS if options.store else FILE_TARGETS
    chosen = [(folder.name, size) for folder in sorted((ROOT / "binaries").iterdir()) for size in workload.SIZES
              if any(fnmatch.fnmatch(f"{folder.name}-{size}", pattern) for pattern in options.workloads)]
    if not chosen:
        parser.error("no workload matches")

    print_row("Workload", "ms", list(targets))
    print_row("---", "--:", ["--:"] * len(targets))
    rows = []
    for name, size in chosen:
        with tempfile.TemporaryDirectory() as scratch:
            contest = Contest(options, Binary.named(name), workload.prepare(name, size, options.seed), Path(scratch))
            seconds, row = contest.from_store() if options.store else contest.from_files()
        print_row(f"{name}-{size}", f"{seconds * 1000:.0f}", [f"{value:.2f}" for value in row])
        rows.append(row)
    means = [round(geometric_mean(max(value, 1e-9) for value in column), 6) for column in zip(*rows)]
    worst = [min(column) for column in zip(*rows)]
    print_row("**Geometric mean**", "", [f"{value:.2f}" for value in means])
    print_row("**Worst**", "", [f"{value:.2f}" for value in worst])
    print_row("Target: mean, worst", "", [f"{mean}, {least}" for mean, least in targets.values()])
    holds = all(mean >= goal[0] and low >= goal[1] for mean, low, goal in zip(means, worst, targets.values()))
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
