"""What psym tells someone who has made a common slip."""

import json
import re

import pytest

from support import variants
from support.program import program
from support.recording import record


def report_of(psym, *words):
    return json.loads(psym.run(*words, "--output-dir", "out", "--report", "-").stdout)


@pytest.mark.parametrize("form", ["{}", "--use gcc-bfd={}"])
def test_a_named_file_of_another_build_is_pointed_out_though_the_right_one_is_found(psym, words, form):
    other, recording = program("words/revision-2"), record(words)
    result = psym.symbolize(recording, *form.format(other.path).split())
    recording.assert_right(result.profile)
    assert re.search(f"{other.path} was not used.*{other.build_id}", result.stderr)
    assert "not used" not in psym.symbolize(recording, *form.format(words.path).split()).stderr


def test_the_right_binary_is_not_blamed_when_nothing_needs_it(psym, words):
    psym.symbolize(record(words, build_id=""))
    assert "not used" not in psym.run(words.path, "out.pb.gz").stderr


def test_a_misspelt_name_in_use_is_pointed_out(psym, words):
    assert "no mapping is called gcc-bdf" in psym.symbolize(record(words), "--use", f"gcc-bdf={words.path}").stderr


@pytest.mark.parametrize("line, advice", [("in.pb.gz ../bin/gcc-bfd", "before the profile"),
                                          ("explain in.pb.gz ../bin/gcc-bfd", "before the profile"),
                                          ("../bin in.pb.gz", "--binary-path ../bin")])
def test_binaries_in_the_wrong_place_on_the_command_line(psym, words, line, advice):
    psym.write(record(words))
    assert advice in psym.run(*line.split(), status=2).stderr


def test_help_as_a_word(psym):
    assert psym.run("help").stdout == psym.run("--help").stdout


@pytest.mark.parametrize("as_debian_does", [False, True])
def test_a_missing_debug_file_is_asked_for_by_the_whole_build_id(psym, words, as_debian_does):
    debug = psym.install(words, psym.root / f"{words.build_id[2:] if as_debian_does else 'words'}.debug")
    variants.strip(psym.bin / "gcc-bfd")
    variants.objcopy(psym.bin / "gcc-bfd", f"--add-gnu-debuglink={debug}")
    summary = psym.symbolize(record(words)).stderr
    assert words.build_id in summary and (debug.name in summary) != as_debian_does


@pytest.mark.parametrize("name, is_packaged", [("/usr/lib/gcc-bfd", True), ("/srv/gcc-bfd", False)])
def test_a_stripped_system_library_needs_its_debug_package(psym, words, name, is_packaged):
    variants.strip(psym.bin / "gcc-bfd")
    assert ("dbgsym" in psym.symbolize(record(words, name=name)).stderr) == is_packaged


def test_two_releases_without_build_ids_are_reported_apart(psym):
    releases = [program("words/revision-1"), program("words/revision-2")]
    files = [psym.install(release, f"{number}/server") for number, release in enumerate(releases)]
    profiles = [psym.write(record(release, name="/srv/server", build_id=""), str(number))
                for number, release in enumerate(releases)]
    assert sorted(item["file"] for item in report_of(psym, *profiles)["binaries"]) == [str(file) for file in files]


def test_a_batch_does_not_hide_that_a_file_was_unverified_for_one_profile(psym, words):
    deep = psym.write(record(words, build_id=""), "deep")
    flat = psym.write(record(words, [[words.function("main").address]], build_id=""), "flat")
    assert [item["confidence"] for item in report_of(psym, deep)["binaries"]] == ["supported"]
    assert [item["confidence"] for item in report_of(psym, deep, flat)["binaries"]] == ["unverified"]


def test_a_path_below_the_search_path_is_shown_plainly(psym):
    words = program("words/gcc-bfd")
    file = psym.install(words, "srv/app/gcc-bfd")
    assert report_of(psym, psym.write(record(words)))["binaries"][0]["file"] == str(file)


def test_a_binary_and_its_debug_file_are_counted_as_files(psym, words):
    variants.keep_only_debug(psym.install(words, "words.debug"))
    variants.strip(psym.bin / "gcc-bfd")
    assert "added 2 files" in psym.run("store", "add", psym.bin).stderr
