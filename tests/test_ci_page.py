"""docs/ci.md against the program."""

import json
import os
import re

import yaml

from support import pprofio
from support.program import program
from support.recording import record
from support.tools import PSYM, ROOT, tool

PAGE = (ROOT / "docs/ci.md").read_text()


def fields_of(value, prefix=""):
    for key, member in value.items():
        yield prefix + key
        for item in member if isinstance(member, list) else []:
            if isinstance(item, dict):
                yield from fields_of(item, f"{prefix}{key}[].")


def test_the_report_has_the_documented_fields(psym, words):
    found, missing = psym.write(record(words), "a"), psym.write(record(program("shapes/gcc")), "b")
    report = json.loads(psym.run(found, missing, "--output-dir", "out", "--report", "-").stdout)
    table = PAGE.partition("| Field | Value |")[2].partition("\n\n")[0]
    documented = re.findall(r"`(.*?)`", "".join(re.findall(r"^\|(.*?)\|", table, re.M)))
    assert set(fields_of(report)) == set(documented)


def test_the_gitlab_job_works(psym):
    job = yaml.safe_load(re.search(r"## GitLab.*```yaml(.*?)```", PAGE, re.S)[1])["symbolize"]
    recording = record(program("words/gcc-bfd"))
    psym.write(recording, "profiles/cpu.pb.gz")
    psym.install(program("words/gcc-bfd"), psym.work / "build/server")
    (psym.work / "tools").mkdir()
    os.symlink(PSYM, psym.work / "tools/psym")
    tool("sh", "-ec", "\n".join(job["script"]), cwd=psym.work, env={**psym.env, **job["variables"]})
    recording.assert_right(pprofio.read(psym.work / "symbolized/cpu.pb.gz"))
    assert all((psym.work / path).exists() for path in job["artifacts"]["paths"] + job["cache"]["paths"])
