"""Each rule of the normalizer, on a profile where it applies and on a near miss. No binary is at hand."""

import json
import re

import pytest

from support.pprofio import MASK64, Mapping
from support.recording import Recording
from support.tools import ROOT

GIB = 1 << 30
START, LIMIT, LIBRARY = 0x5500_0000_0000, 0x5500_0010_0000, 0x7f00_0000_0000
APP = (START, LIMIT, 0, "/srv/app")
LIBC = (LIBRARY, LIBRARY + 0x10_0000, 0, "/lib/libc.so.6")
LOADER = "/lib64/ld-linux-x86-64.so.2"
EVERYTHING = (0, MASK64, 0, "")


def profile(*mappings, at=(), comments=()):
    """`at` has (mapping id, address) for each location. By default each mapping has one, near its end."""
    recording = Recording()
    added = [recording.add_mapping(Mapping(0, *fields)) for fields in mappings]
    for mapping_id, address in at or [(mapping.id, mapping.limit - 16) for mapping in added]:
        recording.add_sample([recording.add_location(address, mapping_id).id])
    recording.profile.comments = list(comments)
    return recording.profile


# For each rule: where it applies, and where it must not.
CASES = {
    "deleted-suffix": (profile((START, LIMIT, 0, "/srv/app (deleted)")),
                       profile((START, LIMIT, 0, "/srv/app(deleted)"))),
    "build-id-spelling": (profile((*APP, "00AB12CD")), profile((*APP, "00ab12cd00000000"))),
    "pseudo-file": (profile((START, LIMIT, 0, "/memfd:jit")), profile((START, LIMIT, 0, "/memfd:app", "ab12cd34"))),
    "executable-info": (profile((START, LIMIT, 0x1000, "/srv/app"), comments=["executableInfo=3;1000;2000"]),
                        profile((START, LIMIT, 0x1000, "/srv/app"), comments=["executableInfo=3;0;2000"])),
    "page-zero": (profile((0, 4 * GIB, 0, "/app"), (4 * GIB, 4 * GIB + 0x4000, 0, "/app")),
                  profile((0, 4 * GIB, 0, "/app"), (4 * GIB, 4 * GIB + 0x4000, 0, "/other"))),
    "page-zero-merged": (profile((0x8000, 4 * GIB + 0xc000, 0, "/app")), profile((0x8000, 8 * GIB, 0, "/app"))),
    "placeholder-range": (profile((0, 0x10_0000, 0, "/srv/app")), profile((0x1000, 0x10_0000, 0, "/srv/app"))),
    "missing-mapping": (profile(APP, at=[(1, START), (0, LIMIT - 1)]), profile(APP, at=[(1, START), (0, LIMIT)])),
    "catch-all": (profile(APP, EVERYTHING, at=[(2, START)]),
                  profile((0x1000, 0x9000, 0, "/srv/app"), (0, MASK64, 0, "/lib/a.so"), at=[(1, 0x1000), (2, 0x2000)])),
    "pointer-authentication": (profile(APP, at=[(1, START), (0, 0x2a << 48 | START + 4)]),
                               profile(APP, at=[(1, START), (0, 0xaa << 48 | START + 4)])),
    "wrong-mapping": (profile(APP, LIBC, at=[(1, START), (1, LIBRARY)]),
                      profile(APP, LIBC, at=[(1, LIBRARY), (2, LIBRARY + 4)])),
    "huge-page-text": (profile((START - 0x20_0000, START, 0, "//anon"), (START, LIMIT, 0x20_0000, "/srv/app")),
                       profile((START - 0x20_0000, START, 0, "//anon"), (START, LIMIT, 0x1000, "/srv/app"))),
    "loader-name": (profile((START, LIMIT, 0, LOADER), (*LIBC[:3], LOADER)), profile(APP, (*LIBC[:3], LOADER))),
    "main-first": (profile(LIBC, APP), profile(LIBC, (START, LIMIT, 0, "/srv/app.so"))),
}


def rules_applied(psym, profile):
    psym.symbolize(profile, "--no-default-paths", "--report", "report.json")
    return {rule for binary in json.loads((psym.work / "report.json").read_text())["binaries"]
            for rule in binary["rules"]}


@pytest.mark.parametrize("rule", CASES)
def test_a_rule_applies_and_spares_its_near_miss(psym, rule):
    applies, near_miss = CASES[rule]
    assert rule in rules_applied(psym, applies)
    assert rule not in rules_applied(psym, near_miss)


def names_in(path, pattern):
    return re.findall(pattern, (ROOT / path).read_text(), re.M)


def test_every_rule_has_a_case_and_the_docs_list_each_rule_and_repair():
    rules, repairs = (names_in(f"src/{path}", r'^    \{"([a-z-]+)",') for path in ("mapping/normalize.c",
                                                                                   "placement/repair.c"))
    assert rules == list(CASES)
    documented = names_in("docs/mappings.md", r"^\| `([a-z-]+)` \|")
    assert [name for name in documented if name in rules + repairs] == rules + repairs
