"""Options and exit statuses, psym's own and pprof's."""

import os
import pty
import re

import pytest

from support import oracle, pprofio
from support.program import program
from support.recording import give_frame, record, record_leaves


def test_version_names_psym_and_its_libraries(psym):
    text = psym.run("--version").stdout
    assert text.startswith("psym 0.1.0") and "libdwarf" in text


def test_help_lists_the_commands_and_options(psym):
    result = psym.run("--help")
    assert result.stderr == "" and psym.run("-help").stdout == result.stdout
    assert set(re.findall(r"[-\w]+", result.stdout)) >= set("""
        explain lookup store -o --output --output-dir --format --prune --binary-path --no-default-paths --sysroot
        --store --debuginfod --use --require-build-id --demangle --force --symbols-only --source-map --min-coverage
        --require --report --report-format -j -q -v --help --version""".split())


@pytest.mark.parametrize("line, named", [
    ("", ""), ("--bogus in.pb.gz", "--bogus"), ("--forc in.pb.gz", "--forc"), ("-qv in.pb.gz", "-qv"),
    ("-oout in.pb.gz", "-oout"), ("in.pb.gz -o", "-o"), ("--force=maybe in.pb.gz", "force"),
    ("-j0 in.pb.gz", "-j"), ("-j many in.pb.gz", "many"), ("-j -1 in.pb.gz", "-j"),
    ("--demangle pretty in.pb.gz", "pretty"), ("--format svg in.pb.gz", "svg"),
    ("--min-coverage 101 in.pb.gz", "101"), ("--min-coverage nan in.pb.gz", "nan"),
    ("--use server in.pb.gz", "--use"), ("--source-map old in.pb.gz", "--source-map"),
    ("--report-format xml --report r in.pb.gz", "xml"), ("--sysroot /nonexistent in.pb.gz", "/nonexistent"),
    ("in.pb.gz -o a --output-dir b", "--output-dir"), ("explain", ""), ("lookup", ""),
])
def test_wrong_usage_is_status_2_and_names_the_word(psym, words, line, named):
    psym.write(record(words))
    result = psym.run(*line.split(), status=2)
    assert result.stderr and named in result.stderr and not result.output
    assert [path.name for path in psym.work.iterdir()] == ["in.pb.gz"]


@pytest.mark.parametrize("line", [
    "in.pb.gz -o out", "-o out in.pb.gz", "--output out in.pb.gz", "-output=out in.pb.gz", "in.pb.gz --output=out -j1",
    "-j 2 -force in.pb.gz -no-default-paths -o out", "-o out -- in.pb.gz",
    "-symbolize=local -proto -output=out in.pb.gz", "-proto -symbolize local -output out ../bin/gcc-bfd in.pb.gz",
    "-symbolize=LOCAL:force -proto -output=out in.pb.gz",
])
def test_ways_to_say_the_same_thing(psym, words, line):
    recording = record(words)
    psym.write(recording)
    assert not psym.run(*line.split()).output
    recording.assert_right(pprofio.read(psym.work / "out"))


def test_a_subcommand_counts_only_as_the_first_word(psym, words):
    recording = record(words)
    psym.write(recording, "explain")
    recording.assert_right(pprofio.decode(psym.run("-q", "explain").output))


def test_a_profile_is_not_written_to_a_terminal(psym, words):
    reader, terminal = pty.openpty()
    with os.fdopen(reader), os.fdopen(terminal):
        assert "-o" in psym.run(psym.write(record(words)), stdout=terminal, status=2).stderr


def test_quiet_prints_only_errors(psym):
    assert psym.symbolize(record(program("words/gcc-bfd")), "-q").stderr == ""
    assert "absent" in psym.run("-q", "absent", status=1).stderr


@pytest.mark.parametrize("option", ["--symbols-only", "-symbolize=fastlocal"])
def test_symbols_only_reads_no_dwarf(psym, words, option):
    recording = record(words)
    output = psym.symbolize(recording, option).profile
    recording.assert_functions_right(output)
    assert {(len(location.lines), location.lines[0].line) for location in output.locations} == {(1, 0)}


def test_source_maps_rewrite_the_start_of_paths(psym, words):
    recording = record(words)
    files = {function.filename for function in psym.symbolize(recording).profile.functions}
    folder = os.path.commonpath(files)
    output = psym.symbolize(recording, "--source-map", "words=/middle", "--source-map", f"{folder}=/src").profile
    assert {function.filename for function in output.functions} == {file.replace(folder, "/src") for file in files}


def test_pprofs_symbolize_none_only_converts(psym, words):
    recording = record(words)
    recording.assert_blank(psym.symbolize(recording, "-symbolize=none", "-proto").profile)


@pytest.mark.parametrize("word, expected", [
    ("demangle=templates", "geometry::cross<long>"), ("local:templates", "geometry::cross<long>"),
    ("demangle=none", "_ZN8geometry5crossIlEET_NS_5PointIS1_EES3_"), ("force", "geometry::cross"), ("local", "old"),
])
def test_pprofs_demangling_words_imply_force(psym, word, expected):
    binary = psym.provide("shapes/clang")
    recording = record_leaves(binary, [binary.function("_ZN8geometry5crossIlEET_NS_5PointIS1_EES3_").address])
    give_frame(recording.profile, recording.profile.locations[0], "old", "old.cc", 1)
    assert oracle.names(psym.symbolize(recording, f"-symbolize={word}").profile) == {expected}


def test_names_that_the_profile_has_are_demangled_too(psym):
    recording = record_leaves(program("words/gcc-bfd"), [0x1100])
    give_frame(recording.profile, recording.profile.locations[0], "_ZNK3foo3bazEv", "foo.cc", 1)
    assert oracle.names(psym.symbolize(recording).profile) == {"foo::baz"}


def test_pprofs_buildid_serves_a_main_program_that_has_none(psym):
    binary = program("words/gcc-bfd")
    psym.install(binary, "renamed")
    recording = record_leaves(binary, binary.instructions("hash_word"), build_id="")
    recording.assert_right(psym.symbolize(recording, f"-buildid={binary.build_id}").profile)
    assert psym.symbolize(record(binary), "-buildid=abcd").profile.mappings[0].build_id == binary.build_id


def test_pprofs_add_comment(psym, words):
    recording = record(words)
    recording.profile.comments = ["before"]
    assert psym.symbolize(recording, "-add_comment=release 1=2").profile.comments == ["before", "release 1=2"]


def test_pprofs_proto_prunes_unless_all_frames_is_given(psym, words):
    recording = record(words)
    recording.profile.drop_frames = "hash_word"
    assert "hash_word" in oracle.names(psym.symbolize(recording).profile)
    assert "hash_word" not in oracle.names(psym.symbolize(recording, "-proto").profile)
    output = psym.symbolize(recording, "-proto", "-all_frames").profile
    assert "hash_word" in oracle.names(output) and output.drop_frames == ""


@pytest.mark.parametrize("line", ["-top a.pb.gz", "-http=:8080 a.pb.gz", "-svg a.pb.gz", "-list=main a.pb.gz",
                                  "a.pb.gz b.pb.gz -o merged.pb.gz"])
def test_what_only_pprof_does_gets_the_two_commands_to_run(psym, words, line):
    for name in ("a.pb.gz", "b.pb.gz"):
        psym.write(record(words), name)
    message = psym.run(*line.split(), status=2).stderr
    assert re.search(r"psym .*(-o|--output-dir) ", message) and re.search(r"pprof +-\w+", message)
