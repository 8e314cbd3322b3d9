"""Fetching binaries with --debuginfod, from elfutils' own server on the loopback address."""

import contextlib
import gzip
import http.server
import os
import socket
import subprocess
import threading
import time

import pytest

from support import variants
from support.program import program
from support.recording import Load, record
from support.tools import tool

URL = "http://127.0.0.1:8002"
PRIVATE_NETWORK = ["unshare", "--map-root-user", "--net"]


def wait_until_served(inside, kind, build_id, cache):
    for attempt in range(300):
        time.sleep(0.1)
        # The client remembers a miss, so each attempt gets a new cache.
        env = {"PATH": os.environ["PATH"], "DEBUGINFOD_URLS": URL, "DEBUGINFOD_CACHE_PATH": f"{cache}-{attempt}"}
        if subprocess.run([*inside, "debuginfod-find", kind, build_id], env=env, capture_output=True).returncode == 0:
            return
    pytest.fail(f"debuginfod never served the {kind} of {build_id}")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Serves words/gcc-bfd as a stripped file, a debug file and a dwz file. Gives the options that psym needs.

    debuginfod listens on every interface, so it gets a network of its own, which has only the loopback one.
    """
    if subprocess.run([*PRIVATE_NETWORK, "true"], capture_output=True).returncode != 0:
        pytest.skip("this user may not create a network namespace")
    folder = tmp_path_factory.mktemp("served")
    binary = program("words/gcc-bfd")
    for name, build in (("words", binary), ("words.debug", binary), ("twin", program("words/revision-2"))):
        (folder / name).write_bytes(build.path.read_bytes())
    tool("dwz", "-m", "common.debug", "-M", "/usr/lib/debug/.dwz/common.debug", "words.debug", "twin", cwd=folder)
    variants.strip(folder / "words")
    variants.keep_only_debug(folder / "words.debug")
    common_id = tool("readelf", "-n", folder / "common.debug").split()[-1]

    state = tmp_path_factory.mktemp("state")
    script = 'ip link set lo up && echo && exec debuginfod --port=8002 --database=index.sqlite -F "$0" >log 2>&1'
    with subprocess.Popen([*PRIVATE_NETWORK, "sh", "-c", script, folder], cwd=state, stdout=subprocess.PIPE,
                          env={"PATH": os.environ["PATH"] + ":/sbin", "HOME": str(state)}) as process:
        try:
            assert process.stdout.readline(), "the private network did not come up"
            inside = ["nsenter", f"--target={process.pid}", "--user", "--net", "--preserve-credentials"]
            wanted = [("executable", binary.build_id), ("debuginfo", binary.build_id), ("debuginfo", common_id)]
            for kind, build_id in wanted:
                wait_until_served(inside, kind, build_id, state / f"{kind}-{build_id}")
            yield {"prefix": inside, "env": {"DEBUGINFOD_URLS": URL}}
        finally:
            process.kill()


@contextlib.contextmanager
def serving(answer):
    """A server that gives `answer` for every request."""
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{httpd.server_port}"
        finally:
            httpd.shutdown()


@pytest.mark.parametrize("convention", ["run-time", "lost-slide"])
def test_the_executable_the_debug_file_and_the_dwz_file_are_fetched(psym, server, convention):
    recording = record(program("words/gcc-bfd"), convention=convention)
    recording.assert_right(psym.symbolize(recording, "--debuginfod", **server).profile)
    recording.assert_right(psym.symbolize(recording).profile)  # Now from the client's cache.


def test_a_local_stripped_file_gets_its_debug_file_by_its_own_build_id(psym, server):
    binary = program("words/gcc-bfd")
    variants.strip(psym.install(binary))
    recording = record(binary, build_id="")
    recording.assert_right(psym.symbolize(recording, "--debuginfod", **server).profile)


def test_no_socket_is_opened_without_the_option_or_without_need(psym, server):
    path = psym.write(record(program("words/gcc-bfd")))
    watch = {"strace": ["-f", "-e", "trace=socket"], **server}
    assert "socket(" not in psym.trace(path, **watch).trace
    local = psym.install(program("words/gcc-bfd"))
    assert "AF_INET" not in psym.trace(path, "--debuginfod", **watch).trace
    local.unlink()
    assert "AF_INET" in psym.trace(path, "--debuginfod", **watch).trace


def assert_costs_only_the_missing_binary(psym, url, **env):
    local = Load(psym.provide("words/libwords.so"), bias=0x7f10_0000_0000)
    recording = record(program("words/gcc-bfd")).add(local)
    result = psym.symbolize(recording, "--debuginfod", "-v", env={"DEBUGINFOD_URLS": url, **env})
    recording.assert_blank(result.profile, recording.load)
    recording.assert_right(result.profile, local)
    return result


def test_a_server_that_is_down(psym):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        result = assert_costs_only_the_missing_binary(psym, f"http://127.0.0.1:{reserved.getsockname()[1]}")
    assert "debuginfod" in result.stderr


def test_a_server_that_never_answers(psym):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert_costs_only_the_missing_binary(psym, f"http://127.0.0.1:{silent.getsockname()[1]}",
                                             DEBUGINFOD_TIMEOUT=1, DEBUGINFOD_RETRY_LIMIT=0)


@pytest.mark.parametrize("answer", ["another build", "a web page"])
def test_a_server_that_answers_wrongly(psym, answer):
    with serving(program("words/renamed").path.read_bytes() if answer == "another build" else b"<html>") as url:
        assert_costs_only_the_missing_binary(psym, url)


def test_credentials_in_a_url_appear_nowhere(psym, server):
    psym.write(record(program("words/gcc-bfd")).add(Load(program("words/libwords.so"), bias=0x7f10_0000_0000)))
    options = {**server, "env": {"DEBUGINFOD_URLS": URL.replace("//", "//user:hunter2@")}}
    run = psym.run("--debuginfod", "-v", "in.pb.gz", "--report", "report.json", **options)
    explanation = psym.run("explain", "--debuginfod", "-v", "in.pb.gz", **options)
    assert b"hash_word" in gzip.decompress(run.output)
    for text in (run.stderr, explanation.stdout, explanation.stderr, (psym.work / "report.json").read_text(),
                 gzip.decompress(run.output).decode(errors="replace")):
        assert "hunter2" not in text


def test_the_option_without_a_server_says_which_variable_to_set(psym):
    result = psym.run("--debuginfod", psym.write(record(program("words/gcc-bfd"))), status=None)
    assert "DEBUGINFOD_URLS" in result.stderr
