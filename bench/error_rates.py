"""Measures how often psym, without a build ID, refuses the build that ran, and how often another gives a wrong name.

docs/mappings.md has the method and the results. Builds and captures are made on first use and kept in FOLDER.
It needs x86-64 Debian with gcc, clang, lld, elfutils, googletest, gperftools and perf, and micromamba.
"""

import argparse
import bisect
import collections
import dataclasses
import random
import re
import shutil
import subprocess
from pathlib import Path
from typing import Iterator, NamedTuple

from error_rates_builds import SEED, SUBJECTS, Subject, run
from error_rates_captures import PROFILERS, Capture, encode_profile, read_names

SHORT_CAPTURES = {"10": 20, "100": 5}  # How many are drawn of each length, in samples.
LENGTHS = [*SHORT_CAPTURES, "all"]
OFFERS = ["supplied", "recorded path", "debug file"]


def plain(name: str) -> str:
    """Without a version, or the suffix of a clone."""
    return re.split("[.@]", name)[0]


class Truth:
    """What readelf says about the build that ran."""

    def __init__(self, build: Path, capture: Capture) -> None:
        self.mapping = next(each for each in capture.mappings if Path(each.path).resolve() == build.resolve())
        offset, address = re.findall(r"LOAD +(\w+) (\w+) \w+ \w+ \w+ R E", run("readelf", "-lW", build))[0]
        self.bias = self.mapping.start - self.mapping.offset + int(offset, 16) - int(address, 16)
        self.names: dict[int, set[str]] = collections.defaultdict(set)
        self.ends: dict[int, int] = collections.defaultdict(int)
        for value, size, name in re.findall(r"\d+: (\w+) +(\w+) I?FUNC +\w+ +\w+ +\d+ (\S+)",
                                            run("readelf", "-sW", build)):
            start = int(value, 16)
            self.names[start].add(plain(name))
            self.ends[start] = max(self.ends[start], start + int(size, 0))
        self.starts = sorted(self.names)

    def aliases_at(self, address: int) -> set[str]:
        """Empty outside the build's functions."""
        start = self.starts[bisect.bisect(self.starts, address - self.bias) - 1]
        return self.names[start] if start <= address - self.bias < self.ends[start] else set()


class Row(NamedTuple):
    kind: str
    offer: str
    length: str


@dataclasses.dataclass
class Tally:
    right_tried: int = 0
    right_refused: int = 0
    other_tried: int = 0
    other_wrong: int = 0  # Profiles with at least one wrong name.
    other_frames: int = 0
    wrong_frames: int = 0


def draw_profiles(capture: Capture, truth: Truth) -> Iterator[tuple[str, Capture]]:
    """Each has a length in front of its name. Every sample has a frame in the build that is in question."""
    stacks = [stack for stack in capture.stacks if any(map(truth.aliases_at, stack))]
    rng = random.Random(SEED)
    for length, draws in SHORT_CAPTURES.items():
        for draw in range(draws):
            yield f"{length}-{draw}", Capture(rng.sample(stacks, int(length)), capture.mappings)
    yield "all-0", Capture(stacks, capture.mappings)


def count_frames(capture: Capture, truth: Truth) -> dict[int, int]:
    """By the address that psym writes, which for a caller is one less than the return address."""
    counts = collections.Counter(address - (depth > 0) for stack in capture.stacks
                                 for depth, address in enumerate(stack))
    return {address: count for address, count in counts.items() if truth.aliases_at(address)}


def make_offer(build: Path, offer: str, recorded: Path, supplied: Path) -> None:
    for folder in (recorded.parent, supplied):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
    if offer == "debug file":
        debug_file = build.with_name(build.name + ".only-debug")
        if not debug_file.exists():
            run("objcopy", "--only-keep-debug", build, debug_file)
        (supplied / f"{recorded.name}.debug").hardlink_to(debug_file)
    else:
        (supplied / recorded.name if offer == "supplied" else recorded).hardlink_to(build)


class Measurement:
    def __init__(self, psym: Path, verbose: bool) -> None:
        self.psym, self.verbose = psym, verbose
        self.tallies: dict[Row, Tally] = collections.defaultdict(Tally)

    def count(self, row: Row, is_right: bool, frames: dict[int, int], names: dict[int, str], truth: Truth) -> str:
        """Returns what went wrong, if anything did."""
        tally = self.tallies[row]
        named = {address: count for address, count in frames.items() if address in names}
        wrong = sum(count for address, count in named.items() if plain(names[address]) not in truth.aliases_at(address))
        if is_right:
            assert not wrong, "the build that ran gave a wrong name"
            tally.right_tried += 1
            tally.right_refused += len(named) < len(frames)
            return f"{len(frames) - len(named)} of {len(frames)} addresses refused" * (len(named) < len(frames))
        tally.other_tried += 1
        tally.other_wrong += bool(wrong)
        tally.other_frames += sum(frames.values())
        tally.wrong_frames += wrong
        return f"{wrong} of {sum(frames.values())} frames wrong" * bool(wrong)

    def measure(self, kind: str, subject: Subject, capture: Capture, work: Path, offers: list[str]) -> None:
        truth = Truth(subject.builds[0], capture)
        recorded, supplied = work / "recorded" / Path(truth.mapping.path).name, work / "supplied"
        truth.mapping.path = str(recorded)
        work.mkdir(exist_ok=True)
        frames = {}
        for name, profile in draw_profiles(capture, truth):
            (work / name).write_bytes(encode_profile(profile))
            frames[name] = count_frames(profile, truth)
        for number, build in enumerate(subject.builds):
            for offer in offers:
                make_offer(build, offer, recorded, supplied)
                subprocess.run([self.psym, "-q", "--symbols-only", "--binary-path", supplied, "--output-dir", "out",
                                *frames], cwd=work, env={"HOME": work}, check=True)
                for name in frames:
                    fault = self.count(Row(kind, offer, name.split("-")[0]), number == 0, frames[name],
                                       read_names(work / f"out/{name}.pb.gz"), truth)
                    if fault and self.verbose:
                        print(f"{work / name}: {build}, {offer}: {fault}", flush=True)

    def print_table(self) -> None:
        print("| Other builds | File | Right build refused | Other build gives a wrong name | Frames wrong |")
        print("|---|---|---|---|---|")
        for kind, offer in dict.fromkeys(row[:2] for row in sorted(self.tallies, key=lambda row: row.kind)):
            tallies = [self.tallies[Row(kind, offer, length)] for length in LENGTHS]
            cells = [" · ".join(f"{each.right_refused}/{each.right_tried}" for each in tallies),
                     " · ".join(f"{each.other_wrong}/{each.other_tried}" for each in tallies),
                     " · ".join(f"{each.wrong_frames / each.other_frames:.2%}" for each in tallies)]
            print(f"| {kind} | {offer} | {' | '.join(cells)} |")
        print(f"\nEach cell is for captures of {', '.join(SHORT_CAPTURES)} and all samples.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("psym", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=[name for each in SUBJECTS.values() for name in each])
    parser.add_argument("--offers", nargs="+", choices=OFFERS, default=OFFERS)
    parser.add_argument("-v", "--verbose", action="store_true", help="print each refusal and each wrong profile")
    arguments = parser.parse_args()
    measurement = Measurement(arguments.psym.resolve(), arguments.verbose)
    for kind, subjects in SUBJECTS.items():
        for name, make_subject in subjects.items():
            if arguments.only and name not in arguments.only:
                continue
            folder = arguments.folder.resolve() / name
            folder.mkdir(parents=True, exist_ok=True)
            subject = make_subject(folder)
            for profiler, capture in PROFILERS.items():
                has_callers = subject.has_frame_pointers or profiler != "perf"
                measurement.measure(kind if has_callers else f"{kind}, leaves only", subject,
                                    capture(subject, folder / f"{profiler}.data"), folder / profiler, arguments.offers)
    measurement.print_table()


if __name__ == "__main__":
    main()
