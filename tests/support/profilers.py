"""The real profilers, and the real pprof."""

import functools
import os

from support.tools import tool


def capture_cpu(command, output, **options):
    """Runs a command under gperftools, which writes a CPU profile in its own format to `output`."""
    tool(*command, **options, env={"PATH": os.environ["PATH"], "LD_PRELOAD": "libprofiler.so.0",
                                   "CPUPROFILE": str(output), "CPUPROFILE_FREQUENCY": "1000"})
    return output


@functools.cache
def _pprof_path():
    return tool("go", "tool", "-n", "pprof").strip()


def pprof(*words, symbolize="none", binary_path="/nonexistent"):
    """Returns what Go's pprof prints. By default it sees no binary and only reads what the profile holds."""
    return tool(_pprof_path(), f"-symbolize={symbolize}", *words,
                env={"PATH": os.environ["PATH"], "HOME": "/nonexistent", "PPROF_BINARY_PATH": str(binary_path)})
