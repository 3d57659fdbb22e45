"""Installing toolchains, from a channel of one package that these tests serve on the loopback."""

import contextlib
import hashlib
import http.server
import io
import json
import os
import signal
import subprocess
import sys
import tarfile
import threading
import types
from dataclasses import replace
from urllib.parse import urlsplit

import pytest

from gpulab import Unavailable, cli, dialects
from gpulab.toolchains import Toolchain, cache, ensure, find, network, store

TOOL = Toolchain("tool", ("tool >=1,<2",), "try things", ("bin/tool",), (store.this_platform(),))
ENSURE = f"from gpulab.toolchains import *; print(ascii(ensure({TOOL!r})))"
PLACEHOLDER = "/opt/placeholder"
INDEX = {"name": "tool", "version": "1.0", "build": "0", "build_number": 0, "depends": [], "subdir": "noarch"}


def package():
    path = {"_path": "bin/tool", "path_type": "hardlink", "prefix_placeholder": PLACEHOLDER, "file_mode": "text"}
    files = {
        "bin/tool": f"I live in {PLACEHOLDER}",
        "info/index.json": json.dumps(INDEX),
        "info/paths.json": json.dumps({"paths_version": 1, "paths": [path]}),
    }
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:bz2") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(text), 0o600
            archive.addfile(member, io.BytesIO(text.encode()))
    return data.getvalue()


class Channel(http.server.BaseHTTPRequestHandler):
    """It also answers as a proxy, which is asked for whole URLs."""

    def do_GET(self):
        server, path = self.server, urlsplit(self.path).path
        server.asked.append(self.path)
        if path.endswith(".tar.bz2"):
            server.downloading.set()
            server.go_on.wait(60)
        body = server.files.get(path.removeprefix("/conda-forge/"))
        with contextlib.suppress(OSError):
            self.send_response(404 if body is None else 200)
            self.send_header("Content-Length", str(len(body or b"")))
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body or b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def channel(tmp_path, monkeypatch):
    data = package()
    record = INDEX | {"size": len(data), "sha256": hashlib.sha256(data).hexdigest()}
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Channel)
    server.files = {
        "noarch/repodata.json": json.dumps({"packages": {"tool-1.0-0.tar.bz2": record}}).encode(),
        "noarch/tool-1.0-0.tar.bz2": data,
    }
    server.asked, server.downloading, server.go_on = [], threading.Event(), threading.Event()
    server.go_on.set()
    server.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith(("CONDA", "GPULAB")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GPULAB_CACHE", str(tmp_path / "张 三"))
    monkeypatch.setenv("GPULAB_CHANNEL", f"{server.url}/conda-forge")
    yield server
    server.go_on.set()
    server.shutdown()
    server.server_close()


def start_installing():
    pipe = subprocess.PIPE
    return subprocess.Popen([sys.executable, "-c", ENSURE], stdout=pipe, stderr=pipe, encoding="utf-8")


def test_it_says_the_size_then_installs_once(channel, capsys):
    assert find(TOOL) is None
    prefix = ensure(TOOL)
    assert (prefix / "bin/tool").read_text(encoding="utf-8") == f"I live in {prefix}"
    said = "".join(capsys.readouterr())
    assert said.index("1 MB to download") < said.index("100%")
    channel.asked.clear()
    assert ensure(TOOL) == find(TOOL) == prefix and not channel.asked


def test_a_damaged_prefix_is_installed_again(channel):
    (ensure(TOOL) / "bin/tool").unlink()
    assert find(TOOL) is None
    assert (ensure(TOOL) / "bin/tool").exists()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_install_is_not_found_and_can_be_done_again(channel, how):
    channel.go_on.clear()
    with start_installing() as first:
        assert channel.downloading.wait(60)
        first.send_signal(how)
        first.communicate(timeout=60)
    assert find(TOOL) is None
    channel.go_on.set()
    assert not list(ensure(TOOL).parent.glob("*.partial"))


def test_two_notebooks_download_once(channel):
    channel.go_on.clear()
    with start_installing() as first:
        assert channel.downloading.wait(60)
        with start_installing() as second:
            assert "Waiting for another notebook" in second.stderr.readline()
            channel.go_on.set()
            assert first.communicate(timeout=60)[0] == second.communicate(timeout=60)[0] == f"{find(TOOL)!a}\n"
    assert sum(path.endswith(".tar.bz2") for path in channel.asked) == 1


def test_offline_it_says_what_is_missing_and_how_to_get_it(channel, monkeypatch):
    channel.shutdown()
    channel.server_close()
    monkeypatch.setenv("GPULAB_CHANNEL", channel.url.replace("//", "//me:hunter2@"))
    with pytest.raises(Unavailable, match=r"(?s)needs tool \(tool >=1,<2\) to try things.*GPULAB_STORE") as caught:
        ensure(TOOL)
    assert "hunter2" not in str(caught.value)


def test_a_package_with_the_wrong_hash_is_refused(channel):
    repodata = json.loads(channel.files["noarch/repodata.json"])
    repodata["packages"]["tool-1.0-0.tar.bz2"]["sha256"] = "0" * 64
    channel.files["noarch/repodata.json"] = json.dumps(repodata).encode()
    with pytest.raises(Unavailable, match="could not install"):
        ensure(TOOL)
    assert find(TOOL) is None


def test_versions_and_platforms_that_do_not_exist(channel):
    with pytest.raises(Unavailable, match="no such versions"):
        ensure(replace(TOOL, specs=("tool >=2",)))
    with pytest.raises(store.WrongPlatform, match="Colab"):
        ensure(replace(TOOL, platforms=()))


def test_a_mirror_and_a_proxy_in_condarc_are_used(channel, tmp_path, monkeypatch):
    monkeypatch.delenv("GPULAB_CHANNEL")
    condarc = {"custom_channels": {"conda-forge": channel.url}, "proxy_servers": {"http": channel.url}}
    (tmp_path / ".condarc").write_text(json.dumps(condarc), encoding="utf-8")
    ensure(TOOL)
    assert f"{channel.url}/conda-forge/noarch/tool-1.0-0.tar.bz2" in channel.asked


def test_pips_ca_bundle_is_used(channel, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", __file__)
    assert network.settings()[1]["SSL_CERT_FILE"] == __file__


def test_a_hubs_store_serves_other_users_offline(channel, tmp_path, monkeypatch):
    monkeypatch.setenv("GPULAB_STORE", "")
    monkeypatch.setattr("gpulab.sim.warm_up", lambda: None)
    monkeypatch.setattr(dialects, "get", lambda name: types.SimpleNamespace(setup=lambda: ensure(TOOL), programs=None))
    with pytest.raises(SystemExit, match="0"):
        cli.main(["setup", "opencl", "--prefix", str(tmp_path / "hub")])
    assert {path.stat().st_mode & 0o026 for path in (tmp_path / "hub").rglob("*")} == {0o004}
    monkeypatch.setenv("GPULAB_CACHE", str(tmp_path / "student"))
    channel.asked.clear()
    assert ensure(TOOL).is_relative_to(tmp_path / "hub")
    assert not channel.asked and not cache.root().exists()
