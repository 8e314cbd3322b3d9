"""The installed manual page as man shows it, and the completions as each shell offers them."""

import os
import pty
import re
import select
import subprocess

import pytest

from support.tools import tool


@pytest.fixture(scope="module")
def options(prefix):
    return set(re.findall(r"^  (?:-\w, )?(--[-\w]+)", tool(prefix / "bin/psym", "--help"), re.M))


def test_man_page_has_every_option_and_no_warning(prefix, options):
    shown = subprocess.run(["man", "--warnings=w", "--manpath", prefix / "share/man", "psym"], text=True, check=True,
                           capture_output=True, env={"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8", "MANWIDTH": "80"})
    assert shown.stderr == "" and "psym 0.1.0" in shown.stdout and "@" not in shown.stdout
    assert "--min-coverage" in options and options <= set(re.findall(r"^ +(?:-\w, )?(--[-\w]+)", shown.stdout, re.M))


def type_into(shell, keys, folder):
    """Types at an interactive shell until it prints DONE, and returns all that it showed."""
    terminal, other_end = pty.openpty()
    env = {"PATH": os.environ["PATH"], "HOME": str(folder.parent), "TERM": "vt100", "PS1": "$ ", "COLUMNS": "200"}
    with subprocess.Popen(["setsid", "--ctty", *shell], stdin=other_end, stdout=other_end, stderr=other_end,
                          cwd=folder, env=env) as process:
        try:
            shown = b""
            # A line is sent only once the last has run: before that the terminal, not the shell, would edit it.
            for number, line in enumerate(keys):
                os.write(terminal, f"{line}; echo DONE$(({number}))\n".encode())
                while not re.search(rb"DONE%d\r\n.*\$ " % number, shown, re.S):
                    assert select.select([terminal], [], [], 60)[0], shown
                    shown += os.read(terminal, 4096)
        finally:
            process.kill()
            os.close(terminal)
            os.close(other_end)
    return shown.decode()


def complete_by_tab(shell, setup, line, folder):
    shown = type_into(shell, [setup, 'psym() { echo "GOT<$*>"; }', f"psym {line}\t"], folder)
    assert not re.search("not found|error|invalid|bad ", shown), shown
    return re.findall("GOT<([^$]*?)>", shown)[-1]


def complete_in_bash(prefix, line, folder):
    setup = f"XDG_DATA_DIRS={prefix}/share; source /usr/share/bash-completion/bash_completion"
    return complete_by_tab(["bash", "--norc", "-i"], setup, line, folder)


def complete_in_zsh(prefix, line, folder):
    setup = f"fpath=({prefix}/share/zsh/site-functions $fpath); autoload compinit; compinit -u; unsetopt auto_menu"
    return complete_by_tab(["zsh", "-f", "-i"], setup, line, folder)


def offered_by_fish(prefix, line, folder):
    env = {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "HOME": str(folder.parent), "XDG_DATA_DIRS": f"{prefix}/share"}
    shown = tool("fish", "-c", "complete -C $argv", f"psym {line}", cwd=folder, env=env)
    return [row.split("\t")[0] for row in shown.splitlines()]


def complete_in_fish(prefix, line, folder):
    start, _, word = line.rpartition(" ")
    offers = [offer for offer in offered_by_fish(prefix, line, folder) if offer.startswith(word)]
    return f"{start} {offers[0]}".strip() if len(offers) == 1 else line


@pytest.mark.parametrize("complete", [complete_in_bash, complete_in_zsh, complete_in_fish])
@pytest.mark.parametrize("line, completed", [
    ("expl", "explain"),
    ("cpu", "cpu.prof"),
    ("--min-c", "--min-coverage"),
    ("--format f", "--format folded"),
    ("--demangle=t", "--demangle=templates"),
    ("-o cpu", "-o cpu.prof"),
    ("--sysroot ima", "--sysroot image"),
    ("--binary-path image.t", "--binary-path image.tar"),
    ("--min-coverage cpu", "--min-coverage cpu"),
    ("explain cpu", "explain cpu.prof"),
    ("lookup --loa", "lookup --load-address"),
    ("--loa", "--loa"),
    ("store v", "store verify"),
    ("store add cpu", "store add cpu.prof"),
    ("store prune --old", "store prune --older-than"),
    ("store prune --min-c", "store prune --min-c"),
])
def test_tab_completes(prefix, tmp_path, complete, line, completed):
    folder = tmp_path / "work"
    (folder / "image").mkdir(parents=True)
    (folder / "image.tar").touch()
    (folder / "cpu.prof").touch()
    assert complete(prefix, line, folder).rstrip("=/") == completed


def test_every_option_is_offered_with_some_command(prefix, options, tmp_path):
    offers = [offered_by_fish(prefix, f"{command} --", tmp_path) for command in ("", "lookup", "store")]
    assert set().union(*offers) == options
