"""Where the things under test are, and how other programs are run."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PSYM = Path(os.environ.get("PSYM_UNDER_TEST", ROOT / "build/release/psym")).resolve()
FIXTURES = Path(os.environ.get("PSYM_FIXTURES", ROOT / "build/release/testdata")).resolve()


def fixture(name):
    """The path of something that testdata/ builds, such as "words/gcc-bfd"."""
    path = FIXTURES / name
    assert path.exists(), f"{path} is missing: build with -Dfixtures=true, or set PSYM_FIXTURES"
    return path


def tool(*words, timeout=120, **options):
    """Runs a program that must succeed, and returns what it printed."""
    result = subprocess.run([str(word) for word in words], capture_output=True, text=True, errors="surrogateescape",
                            timeout=timeout, **options)
    assert result.returncode == 0, f"{words[0]} ended with {result.returncode}: {result.stderr}"
    return result.stdout


def build_step(*words, **options):
    """Like tool(), with the time that compiling takes."""
    return tool(*words, timeout=1800, **options)
