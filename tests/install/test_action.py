"""action.yml, run as a runner would run it, and the example workflow."""

import os
import re
import shutil
import subprocess

import pytest
import yaml

from support import pprofio
from support.program import program
from support.recording import record
from support.tools import PSYM, ROOT, build_step, tool

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


def run_action(psym, given, checkout=ROOT):
    """Returns the last step that ran, and the job summary."""
    inputs = {name: spec.get("default", "") for name, spec in ACTION["inputs"].items()} | given
    assert set(given) <= set(ACTION["inputs"])
    summary = psym.root / "summary.md"
    summary.write_text("earlier text\n")
    for step in ACTION["runs"]["steps"]:
        assert "${{" not in step["run"] and step["shell"] == "bash"
        if "if" in step and inputs[re.fullmatch(r"inputs\.(\S+) == ''", step["if"])[1]]:
            continue
        env = {name: str(inputs[re.fullmatch(r"\$\{\{ inputs\.(\S+) \}\}", value)[1]])
               for name, value in step.get("env", {}).items()}
        env |= {"PATH": os.environ["PATH"], "HOME": psym.home, "GITHUB_ACTION_PATH": checkout,
                "GITHUB_STEP_SUMMARY": summary}
        result = subprocess.run(["bash", "-eo", "pipefail", "-c", step["run"]], cwd=psym.work, env=env, text=True,
                                capture_output=True)
        if result.returncode:
            break
    return result, summary.read_text()


def test_action_builds_psym_and_symbolizes(psym, words, clone):
    recording = record(words)
    for name in ("profiles/a b.pb.gz", "profiles/deep/er/c.pb.gz"):
        psym.write(recording, name)
    result, summary = run_action(psym, {"profiles": "profiles/**\n", "binary-path": f"{psym.home}\n{psym.bin}\n",
                                        "min-coverage": 99, "require": "gcc-bfd"}, clone)
    assert result.returncode == 0, result.stderr
    assert summary.startswith("earlier text\n## psym: coverage 100.0% in 2 profiles")
    for name in ("a b.pb.gz", "deep/er/c.pb.gz"):
        recording.assert_right(pprofio.read(psym.work / "symbolized" / name))


def test_action_reads_a_store(psym, words):
    psym.run("store", "add", words.path)
    recording = record(words)
    psym.write(recording)
    result, _ = run_action(psym, {"psym": PSYM, "profiles": "in.pb.gz", "store": psym.store, "output-dir": "out"})
    assert result.returncode == 0, result.stderr
    recording.assert_right(pprofio.read(psym.work / "out/in.pb.gz"))


@pytest.mark.parametrize("gate", [{"min-coverage": 50}, {"require": "gcc-*"}])
def test_a_failed_gate_fails_the_step_and_is_in_the_summary(psym, gate):
    psym.write(record(program("words/gcc-bfd")))
    result, summary = run_action(psym, {"psym": PSYM, "profiles": "in.pb.gz", **gate})
    assert result.returncode == 3 and "Failed gates" in summary


def test_a_pattern_without_a_match_fails_the_step(psym, words):
    psym.write(record(words))
    result, _ = run_action(psym, {"psym": PSYM, "profiles": "in.pb.gz\n*.prof"})
    assert result.returncode == 2 and "no profile matches *.prof" in result.stderr


def test_inputs_are_data(psym, words):
    name = "-x $(touch made); `touch made` 'a\""
    psym.write(record(words), name)
    result, _ = run_action(psym, {"psym": PSYM, "profiles": name, "output-dir": f"out {name}"})
    assert result.returncode == 0, result.stderr
    assert (psym.work / f"out {name}" / f"{name}.pb.gz").exists() and not (psym.work / "made").exists()


@pytest.fixture
def actionlint():
    prefix = ROOT / "build/conda/actionlint"
    if not (prefix / "bin/actionlint").exists():
        if not shutil.which("micromamba"):
            pytest.skip("actionlint comes from conda-forge, and micromamba is not installed")
        build_step("micromamba", "create", "--yes", "--prefix", prefix, "--channel", "conda-forge", "actionlint")
    return prefix / "bin/actionlint"


def test_example_workflow_passes_actionlint(actionlint, tmp_path):
    tool("git", "init", tmp_path)
    action, workflow = tmp_path / "third_party/psym", tmp_path / ".github/workflows/profile.yml"
    action.mkdir(parents=True)
    workflow.parent.mkdir(parents=True)
    shutil.copy(ROOT / "action.yml", action)
    text = (ROOT / "packaging/example-workflow.yml").read_text()
    workflow.write_text(text)
    tool(actionlint, cwd=tmp_path)

    # It passed with action.yml in view: an input that the action lacks is caught.
    workflow.write_text(text.replace("min-coverage:", "coverage:"))
    assert '"coverage" is not defined' in subprocess.run([actionlint], cwd=tmp_path, text=True,
                                                         capture_output=True).stdout
