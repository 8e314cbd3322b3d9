"""Runs the real psym, cut off from the binaries, store and settings of whoever runs the tests."""

import dataclasses
import functools
import os
import shutil
import subprocess

from support import pprofio
from support.program import program
from support.tools import PSYM


@functools.cache
def is_sanitized():
    return b"__asan_init" in PSYM.read_bytes()


@dataclasses.dataclass
class Result:
    status: int
    output: bytes
    stderr: str
    profile: pprofio.Profile = None  # Set by Psym.symbolize.
    trace: str = None  # Set by Psym.trace.

    @property
    def stdout(self):
        return self.output.decode(errors="surrogateescape")


class Psym:
    """One test's world, below `root`: psym runs in `work`, and PSYM_BINARY_PATH is `bin`."""

    # A prefix under which permissions apply to root as well.
    unprivileged = ["setpriv", "--inh-caps=-all", "--bounding-set=-all"] if os.geteuid() == 0 else []

    def __init__(self, root):
        self.root = root
        self.work, self.bin, self.home, self._logs = (root / name for name in ("work", "bin", "home", "sanitizer"))
        for folder in (self.work, self.bin, self.home, self._logs):
            folder.mkdir()
        self.store = root / "store"
        # Workers have no stderr, so sanitizers report to files.
        log = f"log_path={self._logs}/report"
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.home), "PSYM_STORE": str(self.store),
                    "PSYM_BINARY_PATH": str(self.bin), "ASAN_OPTIONS": f"{log}:allocator_may_return_null=1",
                    "UBSAN_OPTIONS": f"{log}:print_stacktrace=1"}

    def install(self, source, name=None):
        """Copies a file, or a Program's, into `bin`. `name` may hold folders, or be absolute. Returns the copy."""
        source = getattr(source, "path", source)
        target = self.bin / (name or source.name)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)
        return target

    def provide(self, name):
        """Installs an ELF fixture under its own name, and returns its Program."""
        self.install(program(name))
        return program(name)

    def write(self, profile, name="in.pb.gz"):
        """Writes a Profile, a Recording's profile, or bytes into `work`. Returns the path."""
        path = self.work / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(profile, bytes):
            path.write_bytes(profile)
        else:
            pprofio.write(getattr(profile, "profile", profile), path)
        return path

    def start(self, *words, env=None, prefix=(), **options):
        """Returns psym's Popen. A variable set to None in `env` is unset; `prefix` is a command to run psym under."""
        merged = {name: str(value) for name, value in {**self.env, **(env or {})}.items() if value is not None}
        defaults = {"cwd": self.work, "stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([str(word) for word in (*prefix, PSYM, *words)], env=merged, **{**defaults, **options})

    def run(self, *words, status=0, input=None, timeout=60, memory_limit=None, **options):
        """Runs psym to its end, which must be `status` unless that is None."""
        if memory_limit and not is_sanitized():  # AddressSanitizer reserves terabytes.
            options["prefix"] = ["prlimit", f"--as={memory_limit}"]
        if input is not None:
            options["stdin"] = subprocess.PIPE
        with self.start(*words, **options) as process:
            try:
                output, errors = process.communicate(input.encode() if isinstance(input, str) else input, timeout)
            finally:
                process.kill()
        result = Result(process.returncode, output or b"", (errors or b"").decode(errors="surrogateescape"))
        assert status in (None, result.status), f"psym ended with {result.status}, not {status}:\n{result.stderr}"
        return result

    def symbolize(self, profile, *words, **options):
        """Runs `psym WORDS PROFILE -o out.pb.gz` on a path, or on anything that write() takes."""
        path = profile if isinstance(profile, os.PathLike) else self.write(profile)
        result = self.run(*words, path, "-o", "out.pb.gz", **options)
        result.profile = pprofio.read(self.work / "out.pb.gz")
        return result

    def trace(self, *words, strace, prefix=(), **options):
        """Like run(), under strace with the given options. The result's `trace` is strace's log."""
        log = self.root / "strace.log"
        # LeakSanitizer cannot work in a traced process.
        env = {**options.pop("env", {}), "ASAN_OPTIONS": self.env["ASAN_OPTIONS"] + ":detect_leaks=0"}
        result = self.run(*words, prefix=[*prefix, "strace", "-o", log, *strace], env=env, **options)
        result.trace = log.read_text(errors="replace")
        return result

    def take_sanitizer_reports(self):
        reports = []
        for path in self._logs.iterdir():
            reports.append(path.read_text(errors="replace"))
            path.unlink()
        return reports
