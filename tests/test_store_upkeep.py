"""`psym store list`, `remove` and `prune`."""

import datetime
import gzip
import os
import time

import pytest

from support.store import entries, files_of, move_into_store, parts_of, split_off_debug_file, stored_ids

DAY = 24 * 60 * 60


def backdate(path, days):
    os.utime(path, (time.time() - days * DAY,) * 2)


@pytest.fixture
def ids(psym):
    """The IDs of three entries that were added 30, 20 and 10 days ago."""
    found = [psym.provide(name).build_id for name in ("words/gcc-bfd", "words/aarch64.so", "shapes/gcc")]
    move_into_store(psym)
    for build_id, days in zip(found, (30, 20, 10)):
        backdate(next(psym.store.glob(f"builds/*/{build_id}/*")), days)
    return found


def test_list_shows_each_entry_oldest_first(psym, ids):
    heading, *rows = (line.split() for line in psym.run("store", "list").stdout.splitlines())
    assert heading == ["ID", "MACHINE", "HOLDS", "SIZE", "ADDED", "NAME"]
    assert [(row[0], row[1], row[2], row[-1]) for row in rows] == [
        (ids[0], "x86-64", "calls,symbols,lines", "gcc-bfd"),
        (ids[1], "aarch64", "calls,symbols,lines", "aarch64.so"),
        (ids[2], "x86-64", "calls,symbols,lines", "gcc"),
    ]
    [part] = psym.store.glob(f"builds/*/{ids[1]}/*")
    [entry] = (entry for entry in entries(psym) if entry["id"] == ids[1])
    assert (entry["names"], entry["machine"], entry["size"]) == (["aarch64.so"], "aarch64", part.stat().st_size)
    assert datetime.datetime.strptime(entry["added"], "%Y-%m-%dT%H:%M:%S%z").timestamp() == int(part.stat().st_mtime)
    assert [each["path"] for each in entry["parts"]] == [str(part)]


def test_a_missing_store_is_empty_and_stays_missing(psym):
    assert psym.run("store", "list").stdout == ""
    assert entries(psym) == []
    psym.run("store", "verify")
    psym.run("store", "prune", "--max-size", "0")
    assert not psym.store.exists()


def test_a_store_that_cannot_be_read_is_not_taken_for_an_empty_one(psym):
    psym.store.write_text("a file")
    assert "Not a directory" in psym.run("store", "verify", status=1).stderr


@pytest.mark.parametrize("spell", [str, str.upper, lambda text: f" 0x{text} ", lambda text: f"{text[:8]}-{text[8:]}"])
def test_remove_takes_all_parts_and_names_of_one_entry(psym, words, spell):
    other = psym.install(psym.provide("shapes/gcc"))
    psym.run("store", "add", other)
    without = files_of(psym.store)
    psym.run("store", "add", *split_off_debug_file(words, psym.root / "made"))
    assert words.build_id in psym.run("store", "remove", spell(words.build_id)).stdout
    assert files_of(psym.store) == without


def test_remove_does_nothing_unless_it_knows_every_id(psym, ids):
    assert "not in the store" in psym.run("store", "remove", ids[0], ids[1][:10], status=1).stderr
    assert "no build ID" in psym.run("store", "remove", ids[0], "../..", status=1).stderr
    assert "would remove" in psym.run("store", "remove", "--dry-run", ids[0]).stdout
    assert stored_ids(psym) == set(ids)


@pytest.mark.parametrize("age, left", [("31d", 3), ("25d", 2), ("2.5 Weeks", 1), ("300h", 1), ("0s", 0)])
def test_prune_by_age(psym, ids, age, left):
    psym.run("store", "prune", "--older-than", age)
    assert stored_ids(psym) == set(ids[3 - left:])
    assert len(list(psym.store.glob("links/*/*/*"))) == left


def test_prune_by_size_takes_the_oldest_first(psym, ids):
    newest_two = sum(entry["size"] for entry in entries(psym) if entry["id"] != ids[0])
    for limit, left in ("1G", 3), (newest_two, 2), (newest_two - 1, 1):
        psym.run("store", "prune", "--max-size", limit)
        assert stored_ids(psym) == set(ids[3 - left:])


def test_an_entry_is_as_young_as_its_latest_part(psym, words):
    psym.run("store", "add", *split_off_debug_file(words, psym.root / "made"))
    backdate(parts_of(psym.store)[0], 100)
    psym.run("store", "prune", "--older-than", "50d")
    assert len(parts_of(psym.store)) == 2


def test_a_dry_run_names_what_the_real_run_removes(psym, ids):
    before = files_of(psym.store)
    planned = psym.run("store", "prune", "--older-than", "15d", "--dry-run").stdout
    assert files_of(psym.store) == before
    assert [line.split()[2] for line in planned.splitlines()] == ids[:2]
    assert psym.run("store", "prune", "--older-than", "15d").stdout == planned.replace("would remove", "removed")


@pytest.mark.parametrize("words", [
    [], ["--dry-run"], ["--older-than", "30"], ["--older-than", "3m"], ["--older-than", "-1d"], ["--older-than", ""],
    ["--max-size", "1.2.3G"], ["--max-size", "1,5G"], ["--max-size", "99999999999T"], ["--max-size", "0", "extra"],
])
def test_prune_removes_nothing_without_a_clear_limit(psym, ids, words):
    psym.run("store", "prune", *words, status=2)
    assert stored_ids(psym) == set(ids)


def test_prune_keeps_the_ids_that_it_is_given(psym, ids):
    result = psym.run("store", "prune", "--max-size", "0", "--keep", f"{ids[0]},abcdef", "--keep", ids[2].upper())
    assert stored_ids(psym) == {ids[0], ids[2]}
    assert "abcdef is to be kept, but is not in the store" in result.stderr
    assert "larger than the size limit" in result.stderr


@pytest.mark.parametrize("save", [
    lambda text: text.encode(),
    lambda text: text.replace("\n", "  \r\n\r\n").encode("utf-8-sig"),
    lambda text: text.replace("\n", "\r").upper().encode(),
    lambda text: gzip.compress(text.rstrip().encode()),
])
def test_a_file_of_ids_to_keep_is_read_however_it_was_saved(psym, ids, save):
    keep = psym.write(save(f"{ids[0]}\n# in production\n\t0x{ids[1]} # since May\n"), "keep")
    psym.run("store", "prune", "--max-size", "0", "--keep-from", keep)
    assert stored_ids(psym) == set(ids[:2])


def test_lines_of_the_list_can_say_what_to_keep(psym, ids):
    lines = psym.run("store", "list").stdout.splitlines(keepends=True)
    psym.run("store", "prune", "--max-size", "0", "--keep-from", "-", input="".join(lines[:2]))
    assert stored_ids(psym) == {ids[0]}


def test_a_list_that_cannot_be_understood_stops_the_pruning(psym, ids):
    wide = psym.write(ids[0].encode("utf-16"), "wide")
    for words in ["--keep", "gcc-bfd"], ["--keep", wide], ["--keep-from", wide], ["--keep-from", "absent"]:
        psym.run("store", "prune", "--max-size", "0", *words, status=1)
    assert stored_ids(psym) == set(ids)


def test_prune_removes_only_what_psym_made(psym, ids):
    [part] = psym.store.glob(f"builds/*/{ids[0]}/*")
    [link, *_] = psym.store.glob("links/*/*/*")
    foreign = [psym.store / "README", psym.store / "builds/notes/ab" / part.name, part.parent / "mine.part",
               part.with_suffix(".part.bak"), link.parent / "mine.link"]
    in_progress, abandoned = part.parent / ".psym-tmp-000001", part.parent / ".psym-tmp-000002"
    for path in *foreign, in_progress, abandoned:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("something")
        backdate(path, 0 if path == in_progress else 400)
    psym.run("store", "prune", "--max-size", "0")
    assert {psym.store / path for path in files_of(psym.store)} == {*foreign, in_progress}
