"""Looking at a store from outside, and making the files that go into one."""

import json
import shutil

from support.tools import tool


def files_of(store):
    """{path within the store: bytes}"""
    return {str(path.relative_to(store)): path.read_bytes() for path in store.rglob("*") if path.is_file()}


def parts_of(store):
    return sorted(store.glob("builds/*/*/*.part"))


def entries(psym):
    return json.loads(psym.run("store", "list", "--json").stdout)


def stored_ids(psym):
    return {entry["id"] for entry in entries(psym)}


def move_into_store(psym):
    """Adds all of `bin` to the store, and deletes it."""
    result = psym.run("store", "add", psym.bin)
    shutil.rmtree(psym.bin)
    psym.bin.mkdir()
    return result


def split_off_debug_file(program, folder, name="app"):
    """Returns a stripped copy of a Program, and the debug file that its debuglink names."""
    folder.mkdir(exist_ok=True)
    stripped, debug = folder / name, folder / f"{name}.debug"
    tool("objcopy", "--only-keep-debug", program.path, debug)
    tool("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program.path, stripped)
    return stripped, debug
