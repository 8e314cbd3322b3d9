"""The programs that error_rates.py profiles, each in several builds that are easy to mistake for one another."""

import dataclasses
import random
import re
import shutil
import subprocess
from pathlib import Path
from typing import Callable, Sequence, Union

Word = Union[str, Path]

FLAGS = ["-O2", "-g", "-fno-omit-frame-pointer"]
EDITS = 12
SEED = 2
# Each changes the size of one function: by a few bytes, by a call, and by a loop.
STATEMENTS = ["{ static volatile int edited; edited = 1; }",
              "{ static volatile int edited; if (edited) __builtin_printf(\"%d\", edited); }",
              "{ static volatile int edited[8]; for (int e = 0; e < edited[0]; e++) edited[e & 7] += e; }"]
FUNCTION_HEAD = re.compile(r"^(?!class|struct|namespace|enum|typedef|union|constexpr)\w[^;=#\n]*\) *(?:const )?\{$",
                           re.M)

LUA_WORK = """
for round = 1, 200 do
  local words, counts = {}, {}
  for i = 1, 6000 do words[i] = string.format("%x-%s", i * 2654435761 % 9973, tostring(i / 7)) end
  table.sort(words, function(a, b) return a:reverse() < b:reverse() end)
  for word in table.concat(words, " "):gsub("%d+", "<%0>"):gmatch("%S+") do counts[word] = (counts[word] or 0) + 1 end
  for i = 1, 600 do assert(pcall(load("local t = {" .. i .. ", x = 2} return t[1] * t.x + math.sin(1)"))) end
  local next_value = coroutine.wrap(function() for i = 1, 6000 do coroutine.yield(i) end end)
  for i = 1, 6000 do next_value() end
end
"""
PYTHON_WORK = """
import ast, glob, os
for path in sorted(glob.glob(os.path.dirname(os.__file__) + '/*.py')) * 4:
    compile(ast.unparse(ast.parse(open(path, 'rb').read())), path, 'exec')
"""
SQLITE_WORK = """
import sqlite3
db = sqlite3.connect(':memory:')
db.execute('create table t(a integer primary key, b text, c real)')
db.execute('create index by_b on t(b)')
for i in range(600000):
    db.execute(f'insert into t(b, c) values(hex(randomblob(6)), {i} / 7.0)')
    if i % 60000 == 0:
        db.execute('select substr(b, 1, 2), avg(c) from t where b like "%A%" group by 1 order by 2').fetchall()
"""
PYTHON = "/usr/bin/python3"


@dataclasses.dataclass
class Subject:
    builds: list[Path]  # With all their symbols. The first is the one that runs.
    command: Sequence[Word]
    environment: dict[str, str] = dataclasses.field(default_factory=dict)
    has_frame_pointers: bool = False


def run(*words: Word, cwd: Union[Path, None] = None) -> str:
    return subprocess.run(words, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True, errors="replace").stdout


def edited_builds(folder: Path, compiler: Sequence[Word], sources: list[Path], editable: list[Path],
                  libraries: list[str]) -> list[Path]:
    """A program, and EDITS others that each have one more statement in a function chosen at random."""
    builds = [folder / f"build-{number}" for number in range(EDITS + 1)]
    if builds[-1].exists():
        return builds
    objects = {source: folder / f"{source.stem}.o" for source in sources}
    for source, compiled in objects.items():
        run(*compiler, *FLAGS, "-c", source, "-o", compiled)
    run(*compiler, *objects.values(), *libraries, "-o", builds[0])
    heads = [(source, head.end()) for source in editable for head in FUNCTION_HEAD.finditer(source.read_text())]
    for number, (source, at) in enumerate(random.Random(SEED).sample(heads, EDITS)):
        text, copy, compiled = source.read_text(), folder / source.name, folder / "edited.o"
        copy.write_text(text[:at] + STATEMENTS[number % len(STATEMENTS)] + text[at:])
        run(*compiler, *FLAGS, f"-I{source.parent}", "-c", copy, "-o", compiled)
        run(*compiler, *{**objects, source: compiled}.values(), *libraries, "-o", builds[number + 1])
    return builds


def debian_source(folder: Path, package: str) -> Path:
    """Unpacks a source package, without changing the system's list of sources."""
    if not list(folder.glob(f"{package}-*/")):
        mirror, release = run("apt-get", "indextargets", "--format", "$(REPO_URI) $(RELEASE)",
                              "Label: Debian").split()[:2]
        (folder / "lists/partial").mkdir(parents=True, exist_ok=True)
        (folder / "sources.list").write_text(f"deb-src {mirror} {release.split('-')[0]} main\n")
        apt = ["apt-get", "-qq", f"-oDir::Etc::sourcelist={folder}/sources.list", "-oDir::Etc::sourceparts=-",
               f"-oDir::State::lists={folder}/lists", f"-oDir::Cache={folder}"]
        run(*apt, "update")
        run(*apt, "source", package, cwd=folder)
    return next(folder.glob(f"{package}-*/"))


def debian_builds(folder: Path, package: str, debug_package: str, file: str) -> list[Path]:
    """A file from each version that the archive has, newest first, joined with its debug file."""
    builds = []
    rows = run("apt-cache", "madison", package).splitlines()
    for version in dict.fromkeys(row.split("|")[1].strip() for row in rows):
        root = folder / version
        builds.append(root / file)
        if root.exists():
            continue
        run("apt-get", "-qq", "download", f"{package}={version}", f"{debug_package}={version}", cwd=folder)
        for archive in folder.glob("*.deb"):
            run("dpkg-deb", "-x", archive, root)
            archive.unlink()
        build_id = re.findall(r"Build ID: (\w+)", run("readelf", "-n", root / file))[0]
        joined = root / "joined"
        run("eu-unstrip", root / file, root / f"usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug", "-o",
            joined)
        joined.chmod(0o755)
        joined.replace(root / file)
        shutil.rmtree(root / "usr/lib/debug")
    return builds


def conda_builds(folder: Path, package: str, versions: list[str], file: str) -> list[Path]:
    for version in versions:
        if not (folder / version).exists():
            run("micromamba", "create", "-qy", "--no-deps", "-c", "conda-forge", "-p", folder / version,
                f"{package}={version}")
    return [(folder / version / file).resolve() for version in versions]


def lua(folder: Path) -> Subject:
    sources = sorted(path for path in debian_source(folder, "lua5.4").glob("src/*.c") if path.name != "luac.c")
    header = sources[0].with_name("lua5.4-deb-multiarch.h")
    header.write_text('#define DEB_HOST_MULTIARCH "none"\n')  # Debian's rules would write it.
    builds = edited_builds(folder, ["gcc", "-DLUA_USE_POSIX"], sources, sources, ["-lm"])
    return Subject(builds, [builds[0], "-e", LUA_WORK], has_frame_pointers=True)


def googletest(folder: Path) -> Subject:
    root = Path("/usr/src/googletest/googletest")
    samples = [root / f"samples/sample{name}.cc" for name in ("1", "2", "4", "1_unittest", "2_unittest", "6_unittest")]
    library = sorted(path for path in root.glob("src/*.cc") if path.name != "gtest-all.cc")
    quick_to_compile = samples[:3] + [path for path in library if path.name != "gtest.cc"]
    builds = edited_builds(folder, ["clang++", f"-I{root}", f"-I{root}/include"], samples + library, quick_to_compile,
                           ["-fuse-ld=lld"])
    return Subject(builds, [builds[0], "--gtest_repeat=60000", "--gtest_shuffle", "--gtest_random_seed=1"],
                   has_frame_pointers=True)


def debian_python(folder: Path) -> Subject:
    name = Path(PYTHON).resolve().name
    builds = debian_builds(folder, f"{name}-minimal", f"{name}-dbg", f"usr/bin/{name}")
    return Subject(builds, [builds[0], "-c", PYTHON_WORK], {"PYTHONHOME": "/usr"})


def debian_libc(folder: Path) -> Subject:
    builds = debian_builds(folder, "libc6", "libc6-dbg", "lib/x86_64-linux-gnu/libc.so.6")
    libraries = builds[0].parent
    return Subject(builds, [libraries / "ld-linux-x86-64.so.2", "--library-path", libraries, PYTHON, "-c", SQLITE_WORK])


def conda_python(folder: Path) -> Subject:
    builds = conda_builds(folder, "python", ["3.12.9=h9e4cc4f_1_cpython", "3.12.9=h9e4cc4f_0_cpython",
                                             "3.12.8=h9e4cc4f_1_cpython"], "bin/python3.12")
    return Subject(builds, [builds[0], "-c", PYTHON_WORK])


def conda_sqlite(folder: Path) -> Subject:
    builds = conda_builds(folder, "libsqlite", ["3.53.4=h0c1763c_0", "3.53.3=h0c1763c_0", "3.53.2=h0c1763c_0"],
                          "lib/libsqlite3.so.0")
    return Subject(builds, [PYTHON, "-c", SQLITE_WORK], {"LD_LIBRARY_PATH": str(builds[0].parent)})


def conda_libcrypto(folder: Path) -> Subject:
    builds = conda_builds(folder, "openssl", ["3.6.3=h35e630c_1", "3.6.3=h35e630c_0", "3.6.2=h35e630c_0",
                                              "3.6.1=h35e630c_1"], "lib/libcrypto.so.3")
    return Subject(builds, [builds[0].parents[1] / "bin/openssl", "speed", "-seconds", "2", "ecdsap384"])


# Each takes a folder of its own, and does only once what takes long.
SUBJECTS: dict[str, dict[str, Callable[[Path], Subject]]] = {
    "edits": {"lua": lua, "googletest": googletest},
    "releases": {"debian-python": debian_python, "debian-libc": debian_libc, "conda-python": conda_python,
                 "conda-sqlite": conda_sqlite, "conda-libcrypto": conda_libcrypto},
}
