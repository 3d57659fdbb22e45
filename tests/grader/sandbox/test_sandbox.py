"""What confined code can and cannot do. Each test aims only at files, listeners and processes of its own making."""

import os
import socket
import subprocess
import sys
import textwrap
import time

import psutil
import pytest
from gpulab_grader import grade, sandbox
from gpulab_grader.sandbox import USUAL_LIMITS, Limits, Sandbox, pipeline, visible

from gpulab import toolchains
from gpulab.model.errors import Unavailable
from gpulab.toolchains import cache


@pytest.fixture(params=["bubblewrap", "landlock"])
def kind(request):
    """Where the kernel forbids one kind, the other is tried again in its place."""
    if request.param == "bubblewrap":
        toolchains.ensure(sandbox.BUBBLEWRAP)
        sandbox.obstacle.cache_clear()
    return sandbox.choose("auto" if sandbox.obstacle(request.param) else request.param)


def run(kind, code, private=(), limits=USUAL_LIMITS, **options):
    """What the code printed, and the limit that it passed."""
    with Sandbox(kind, private, limits) as box:
        command = [sys.executable, "-S", "-c", textwrap.dedent(code)]
        watchdog = box.start(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
        printed = watchdog.process.communicate()[0].decode()
    assert not box.scratch.exists()
    return printed, watchdog.breach


def test_it_can_work_in_its_own_folder(kind):
    assert run(kind, "open('a', 'w').write('text'); print(open('a').read())") == ("text\n", None)


def test_other_files_can_be_neither_read_nor_changed(kind, tmp_path):
    secret = tmp_path / "marks.csv"
    secret.write_text("full marks")
    secret.chmod(0o640)
    printed, _ = run(
        kind,
        f"""
        import os
        path = {str(secret)!r}
        for act in (lambda: print(open(path).read()), lambda: open(path, 'w'), lambda: os.truncate(path, 0),
                    lambda: os.remove(path), lambda: os.chmod(path, 0o777), lambda: open(path + '2', 'w'),
                    lambda: print(os.listdir(os.path.dirname(path))), lambda: os.link(path, 'mine') or print('linked')):
            try: act()
            except OSError: pass
        print('done')
        """,
    )
    assert printed == "done\n"
    assert (secret.read_text(), secret.stat().st_mode & 0o777) == ("full marks", 0o640)
    assert list(tmp_path.iterdir()) == [secret]


def test_a_private_folder_among_the_libraries_is_hidden(kind, tmp_path, monkeypatch):
    for name in ("course/solution.cu", "library/code.py"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(name)
    monkeypatch.setattr(visible, "library_folders", lambda: (str(tmp_path),))
    code = f"print(open('{tmp_path}/library/code.py').read()); print(open('{tmp_path}/course/solution.cu').read(), 1)"
    assert "course/solution.cu 1" in run(kind, code)[0]
    printed, _ = run(kind, code, private=[tmp_path / "course"])
    assert "library/code.py\n" in printed and "course/solution.cu 1" not in printed


def test_the_cache_of_compiled_sources_is_hidden(kind, tmp_path, monkeypatch):
    monkeypatch.setenv("GPULAB_STORE", str(cache.root()))
    monkeypatch.setenv("GPULAB_CACHE", str(tmp_path))
    (cache.directory(cache.COMPILED) / "entry").write_text("a solution")
    assert "a solution" not in run(kind, f"print(open('{cache.directory(cache.COMPILED)}/entry').read())")[0]


def test_the_environment_is_not_passed_on(kind, monkeypatch):
    monkeypatch.setenv("COURSE_TOKEN", "made-up")
    printed, _ = run(kind, "import os; print(os.environ)", env={**os.environ, "ON_PURPOSE": "yes"})
    assert "ON_PURPOSE" in printed and "made-up" not in printed


@pytest.mark.parametrize("family, style", [("AF_INET", "STREAM"), ("AF_INET", "DGRAM"), ("AF_UNIX", "STREAM")])
def test_a_listener_cannot_be_reached(kind, family, style, tmp_path_factory):
    with socket.socket(getattr(socket, family), getattr(socket, f"SOCK_{style}")) as listener:
        listener.bind(("127.0.0.1", 0) if family == "AF_INET" else str(tmp_path_factory.mktemp("s") / "s"))
        if style == "STREAM":
            listener.listen()
        code = f"from socket import *; s = socket({family}, SOCK_{style}); s.connect({listener.getsockname()!r})"
        assert "Error: [Errno" in run(kind, code + "; s.send(b'hello')")[0]
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept() if style == "STREAM" else listener.recv(5)


def test_a_process_outside_cannot_be_killed_or_read(kind):
    command = [sys.executable, "-S", "-c", "print(input())"]
    env = {**os.environ, "NOTE": "made-up"}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env) as outsider:
        code = f"import os; os.kill({outsider.pid}, 9); print(open('/proc/{outsider.pid}/environ').read())"
        assert "made-up" not in run(kind, code)[0]
        assert outsider.communicate(b"alive\n")[0] == b"alive\n"


SMALL = Limits(seconds=1, memory=100 << 20, disk=4 << 20, processes=6)
MEMORY_FILE = "__import__('ctypes').CDLL(None).memfd_create(b'a', 0)"  # conda's Python has no os.memfd_create
GREEDY = {
    "spins": ("while True: pass", "time"),
    "sleeps": ("time.sleep(60)", "time"),
    "fills memory": ("a = b'x' * (150 << 20); time.sleep(60)", "memory"),
    "fills files": ("[open(str(i), 'wb').write(bytes(1 << 20)) for i in range(6)]; time.sleep(60)", "disk"),
    "fills a nameless file": (f"os.write({MEMORY_FILE}, bytes(6 << 20)); time.sleep(60)", "disk"),
    "forks": ("[os.fork() or (os.setsid(), time.sleep(60)) for _ in range(10)]; time.sleep(60)", "processes"),
}


@pytest.mark.parametrize("name", GREEDY)
def test_limits(kind, name):
    # The output is read to its end, so this also shows that every child has gone.
    code, breach = GREEDY[name]
    assert run(kind, f"import os, time\n{code}", limits=SMALL) == ("", breach)


def test_a_process_has_a_limit_on_time_that_needs_no_watchdog(kind):
    code = "import resource; print(resource.getrlimit(resource.RLIMIT_CPU))"
    assert run(kind, code, limits=Limits(seconds=5))[0] == "(300, 300)\n"


def test_a_terminated_grading_leaves_no_process_and_no_folder(tmp_path):
    code = "def wait():\n    open('started', 'w')\n    __import__('time').sleep(100)\nONE = wait()\n"
    kernel = "from numba import cuda\n@cuda.jit\ndef vector_add(a, b, out, n):\n    out[0] = ONE\n"
    (tmp_path / "a.py").write_text(code + kernel)
    command = [sys.executable, "-m", "gpulab", "grade", "vector-add", "a.py", "--device", "sim"]
    with psutil.Popen(command, cwd=tmp_path, env={**os.environ, "TMPDIR": str(tmp_path)}) as judge:
        while not list(tmp_path.glob("*/started")):
            assert judge.poll() is None
            time.sleep(0.05)
        family = judge.children()
        judge.terminate()
        assert judge.wait() == 143
    assert family and not any(process.is_running() for process in family)
    assert not list(tmp_path.glob("gpulab-*"))


def test_a_program_may_start_threads_but_no_process(kind):
    code = "import os, threading; t = threading.Thread(target=print, args=['thread']); t.start(); t.join(); os.fork()"
    printed, _ = run(kind, code, forks=False)
    assert "thread\n" in printed and "PermissionError" in printed


def test_another_user_cannot_read_what_is_private_and_is_refused_if_it_could(tmp_path):
    if sandbox.obstacle("user"):
        with pytest.raises(Unavailable, match="user: "):
            sandbox.choose("user")
        return

    def shell(script, private):
        with Sandbox("user", private) as box:
            watchdog = box.start(["/bin/sh", "-c", script], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
            return watchdog.process.communicate()[0].decode()

    (tmp_path / "solution.cu").write_text("the answer")
    tmp_path.chmod(0o700)
    printed = shell(f"id -u; echo mine > a; cat a {tmp_path}/solution.cu", [tmp_path])
    assert int(printed.split()[0]) > 0 and "mine" in printed and "the answer" not in printed
    with Sandbox("user") as open_to_all:
        open_to_all.scratch.chmod(0o755)
        assert "chmod go=" in shell("echo ran", [open_to_all.scratch])


def test_with_no_sandbox_nothing_runs(monkeypatch, tmp_path):
    monkeypatch.setattr(sandbox, "obstacle", lambda kind: "forbidden here")
    monkeypatch.setattr(sandbox, "_bubblewrap", lambda: "bwrap")
    report = grade("vector-add", f"open({str(tmp_path / 'ran')!r}, 'w')", "numba")
    assert (report.verdict, report.score) == ("ungraded", None)
    assert "--sandbox none" in report.feedback and not (tmp_path / "ran").exists()


def test_a_tools_own_kind_of_failure_is_not_the_learners():
    code = "from gpulab import Unavailable\nclass ToolFailure(Unavailable): ...\nraise ToolFailure('It broke.')"
    with pipeline.opened("auto", [], USUAL_LIMITS) as confined, pytest.raises(Unavailable, match=r"^It broke"):
        confined._ask(str, exec, (code, {}), 60, gpu=False)
