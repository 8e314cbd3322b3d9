"""Times what compare.py does not: the other commands, options, inputs and formats. Exits 0 when every target holds.

Where a row has two sizes, the second is ten times the first, to show how time and memory grow.
"""

import argparse
import dataclasses
import fnmatch
import functools
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Callable, Optional

import inputs
import workload
from inputs import JVM, made
from timing import ROOT, Conversation, Run, Word, race
from workload import Binary


@dataclasses.dataclass
class Match:
    psym: Run
    peer: Optional[Run] = None
    target: float = 0
    peer_repeats: int = 1  # How often the peer would have to run to do psym's job.


class Adding(Run):
    """Starts from an empty store each time."""

    def prepare(self) -> None:
        shutil.rmtree(self.env["PSYM_STORE"], ignore_errors=True)


@dataclasses.dataclass
class Matches:
    psym: Path
    scratch: Path

    def symbolize(self, *words: Word) -> Run:
        return Run(self.psym, *words, "-o", self.scratch / "psym.pb.gz")

    def pprof(self, *words: Word) -> Run:
        return Run("pprof", "-proto", f"-output={self.scratch}/pprof.pb.gz", *words)

    def addresses(self, debug_file: Path, count: int) -> Path:
        workload.write_addresses(self.scratch / "addresses", inputs.random_addresses(debug_file, count))
        return self.scratch / "addresses"

    def jvm_profile(self, size: str = "large") -> Path:
        return Path(f"{workload.prepare('jvm-plain', size, 1)}.pb.gz")

    def lookup(self, count: int) -> Match:
        addresses = self.addresses(JVM.program, count)
        return Match(Run(self.psym, "lookup", JVM.program, stdin=addresses),
                     Run("gimli-peer", JVM.program, stdin=addresses))

    def co_process(self, count: int) -> Match:
        addresses = self.addresses(JVM.program, count)
        return Match(Conversation(self.psym, "lookup", JVM.program, stdin=addresses),
                     Conversation("llvm-symbolizer", f"--obj={JVM.program}", stdin=addresses))

    def debug_format(self, name: str, program: str, count: int, symbols: str = "") -> Match:
        folder = ROOT / "formats" / name
        symbols_file = max(folder.glob(symbols or program), key=lambda path: path.stat().st_size)
        addresses = self.addresses(symbols_file, count)
        return Match(Run(self.psym, "lookup", "--binary-path", folder, folder / program, stdin=addresses),
                     Run("llvm-symbolizer", f"--debug-file-directory={folder}", f"--obj={folder / program}",
                         stdin=addresses), 2)

    def pclntab(self, count: int) -> Match:
        program, addresses = ROOT / "formats/pclntab/compile", self.addresses(ROOT / "formats/go/compile", count)
        peer = workload.output_of(ROOT / "peers/go/bin/go", "tool", "-n", "addr2line").strip()
        return Match(Run(self.psym, "lookup", program, stdin=addresses), Run(peer, program, stdin=addresses))

    def with_options(self, *options: str, size: str = "large") -> Match:
        return Match(self.symbolize(*options, JVM.program, self.jvm_profile(size)))

    def symbolized_already(self) -> Match:
        done = self.scratch / "done.pb.gz"
        Run(self.psym, JVM.program, self.jvm_profile(), "-o", done).once()
        return Match(self.symbolize(JVM.program, done), self.pprof("-symbolize=local", JVM.program, done))

    def mappings(self, count: int) -> Match:
        profile = made(inputs.many_mappings, count)
        return Match(self.symbolize(profile), self.pprof("-symbolize=local", profile))

    def batch(self, count: int) -> Match:
        profiles = sorted(made(inputs.jvm_profiles, 200).glob("*.pb.gz"))[:count]
        return Match(Run(self.psym, JVM.program, *profiles, "--output-dir", self.scratch / "batch"),
                     self.pprof("-symbolize=local", JVM.program, profiles[0]), 20 if count == 200 else 0, count)

    def legacy(self, make: Callable[[Path, int], None], megabytes: int) -> Match:
        words: list[Word] = ["-symbolize=none", made(make, megabytes)]
        return Match(self.symbolize(*words), self.pprof(*words), 5)

    def jemalloc(self) -> Match:
        dump = made(inputs.jemalloc, 12)
        return Match(self.symbolize("--prune", dump), Run("jeprof", "--text", "--alloc_space", inputs.PYTHON, dump), 10)

    def perf(self, megabytes: int) -> Match:
        recording = made(inputs.perf, megabytes)
        return Match(self.symbolize(recording), Run("perf", "script", "--no-inline", "-i", recording), 2)

    def search(self, file_count: int) -> Match:
        return Match(self.symbolize("--binary-path", made(inputs.crowded_folder, file_count), "--no-default-paths",
                                    f"{workload.prepare('python-plain', 'small', 1)}.pb.gz"))

    def store_add(self, folder: Path) -> Match:
        return Match(Adding(self.psym, "store", "add", folder, env={"PSYM_STORE": self.scratch / "store"}))

    def by_name(self) -> dict[str, Callable[[], Match]]:
        def sized(name: str, make: Callable[[int], Match], *sizes: int) -> dict[str, Callable[[], Match]]:
            return {name.format(f"{size:,}"): functools.partial(make, size) for size in sizes}

        legacy = {}
        for make in inputs.cpu, inputs.heap, inputs.contention, inputs.thread, inputs.count:
            legacy.update(sized(f"Legacy {make.__name__}, {{}} MB", functools.partial(self.legacy, make),
                                *([10, 100] if make in (inputs.cpu, inputs.heap) else [100])))
        return {
            **sized("lookup, {}", self.lookup, 1, 100_000, 1_000_000),
            **sized("lookup as a co-process, {}", self.co_process, 200, 2000),
            **sized("Split DWARF, {}", functools.partial(self.debug_format, "dwp", "gmock"), 2000, 20_000),
            **sized("dSYM, {}", functools.partial(self.debug_format, "dsym", "gmock"), 2000, 20_000),
            **sized("dwz, {}", functools.partial(self.debug_format, "dwz", "libbfd.so", symbols=".build-id/*/*"),
                    2000, 20_000),
            **sized("Go's DWARF, {}", functools.partial(self.debug_format, "go", "compile"), 2000, 20_000),
            **sized("Go's pclntab, {}", self.pclntab, 2000, 20_000),
            "explain": lambda: Match(Run(self.psym, "explain", JVM.program, self.jvm_profile())),
            "--symbols-only": lambda: self.with_options("--symbols-only"),
            "--format folded": lambda: self.with_options("--format", "folded"),
            "-j 1": lambda: self.with_options("-j1"),
            "Symbolized already": self.symbolized_already,
            **sized("Mappings, {}", self.mappings, 50, 500),
            **sized("Batch, {} profiles", self.batch, 20, 200),
            **legacy,
            "jemalloc dump": self.jemalloc,
            **sized("perf.data, {} MB", self.perf, 10, 100),
            **sized("Search, {} files", self.search, 5000, 50_000),
            "store add, CPython": lambda: self.store_add(Binary.named("python-plain").folder),
            "store add, /usr/lib": lambda: self.store_add(Path("/usr/lib")),
        }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("psym", type=Path, help="the psym executable, built for release")
    parser.add_argument("rows", nargs="*", default=["*"], help="patterns over the rows' names, such as 'Legacy*'")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_intermixed_args()
    holds = True
    with tempfile.TemporaryDirectory() as scratch:
        chosen = {name: make for name, make in Matches(options.psym.resolve(), Path(scratch)).by_name().items()
                  if any(fnmatch.fnmatch(name, pattern) for pattern in options.rows)}
        if not chosen:
            parser.error("no row matches")
        print("| Job | ms | MB | Peer | × peer | Target |\n| --- | --: | --: | --- | --: | --: |")
        for name, make in chosen.items():
            match = make()
            race(options.runs, [match.psym, match.peer] if match.peer else [match.psym])
            peer = "| |"
            if match.peer:
                ratio = match.peer.seconds * match.peer_repeats / match.psym.seconds
                holds = holds and ratio >= match.target
                peer = f"{Path(match.peer.command[0]).name} | {ratio:.1f} | {match.target or ''}"
            print(f"| {name} | {match.psym.seconds * 1000:,.0f} | {match.psym.peak_megabytes():,.0f} | {peer} |",
                  flush=True)
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
