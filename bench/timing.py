"""Runs a command for its time and its memory."""

import os
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Mapping, Optional, Sequence, Union

import psutil

Word = Union[str, Path]
ROOT = Path(os.environ.get("PSYM_BENCH_DIR", Path.home() / ".cache/psym-bench"))


class Run:
    """One command, with the best time of its runs so far."""

    def __init__(self, *command: Word, stdin: Word = os.devnull, env: Optional[Mapping[str, Word]] = None) -> None:
        self.command, self.stdin = [str(word) for word in command], stdin
        self.env = {**os.environ, "PATH": f"{ROOT}/peers/bin:{os.environ['PATH']}", "DEBUGINFOD_URLS": "",
                    "PSYM_BINARY_PATH": "", "PSYM_STORE": str(ROOT / "no-store"),
                    **{name: str(value) for name, value in (env or {}).items()}}
        self.seconds = float("inf")

    def prepare(self) -> None:
        """Comes before each run, and is not timed."""

    def start(self) -> "subprocess.Popen[bytes]":
        with open(self.stdin) as stdin:
            return subprocess.Popen(self.command, env=self.env, stdin=stdin, stdout=subprocess.DEVNULL,
                                    stderr=subprocess.PIPE)

    def finish(self, process: "subprocess.Popen[bytes]") -> None:
        _, errors = process.communicate()
        if process.returncode:
            sys.exit(f"{errors.decode(errors='replace')}\nfailed: {' '.join(self.command[:12])}")

    def once(self) -> "Run":
        self.prepare()
        started = time.perf_counter()
        self.finish(self.start())
        self.seconds = min(self.seconds, time.perf_counter() - started)
        return self

    def peak_megabytes(self) -> float:
        """Of all its processes together, a shared page counted once. Watching is slow, so this is a run of its own."""
        self.prepare()
        process = self.start()
        watched = psutil.Process(process.pid)
        waiter = threading.Thread(target=self.finish, args=[process])
        waiter.start()
        peak = 0
        while waiter.is_alive():
            try:
                peak = max(peak, sum(one.memory_full_info().pss for one in [watched, *watched.children(True)]))
            except (psutil.Error, OSError):
                pass  # One has ended meanwhile.
        return peak / 1e6


class Conversation(Run):
    """A co-process that is sent each line of `stdin` only after it has answered the one before."""

    last_line_of_answer = {"psym": lambda line: not line.endswith(b"\tinlined\n"),
                           "llvm-symbolizer": lambda line: line == b"\n"}

    def start(self) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(self.command, env=self.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                stderr=subprocess.PIPE)

    def finish(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin and process.stdout
        is_last = self.last_line_of_answer[Path(self.command[0]).name]
        for question in Path(self.stdin).read_bytes().splitlines(keepends=True):
            process.stdin.write(question)
            process.stdin.flush()
            next(line for line in process.stdout if is_last(line))
        super().finish(process)


def race(rounds: int, runs: Sequence[Run]) -> None:
    """Takes turns, so that a noisy moment does not fall on one command alone."""
    for _ in range(rounds):
        for run in runs:
            run.once()
