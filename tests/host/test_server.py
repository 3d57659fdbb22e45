"""The child process and the server, with small Python programs as the child."""

import ctypes
import gc
import os
import random
import struct
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from gpulab import host
from gpulab.host import process
from gpulab.host.protocol import HEADER, REPLY, STACK
from gpulab.host.sharing import shared_bytes
from gpulab.model.errors import KernelFault, KernelTimeout
from gpulab.model.source import Source
from gpulab.model.vocabulary import Vocabulary
from gpulab.sim import Build, Options, Session

PTX = ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry k(.param .u64 p)\n{\nret;\n}\n"
# Sends its stdin to the server, and prints the replies.
RELAY = """
import os, socket, sys
channel = socket.socket(fileno=int(os.environ["GPULAB_SOCKET"]))
channel.sendall(sys.stdin.buffer.read())
channel.shutdown(socket.SHUT_WR)
channel.settimeout(0.2)
print(channel.recv(1 << 16).hex())
"""
WORDS_OF_WORK = {"launch": 14, "copy": 9, "fill": 7, "release": 5, "mark": 4}
STARTS_ANOTHER = "import subprocess, time; print(subprocess.Popen(['sleep', '60']).pid); "


def python(code, **options):
    return host.Command([sys.executable, "-S", "-c", code], launcher=subprocess.Popen, **options)


def new_server(tracing=False):
    session = Session(Source.of(""), Vocabulary(), Options(tracing=tracing))
    return host.SimulatorServer(session, lambda image: host.Code(Build(PTX, "k.cu")), memory_limit=1 << 16)


def request(op, *words, data=b""):
    return (
        HEADER.pack(op.encode(), len(words), len(data))
        + bytes(STACK.size)
        + struct.pack(f"={len(words)}Q", *words)
        + data
    )


class Script:
    """Stands in for a child that sends these bytes and ends."""

    def __init__(self, data):
        self.data, self.replies = data, []

    def receive(self, size):
        if size > len(self.data):
            raise process.Ended
        head, self.data = self.data[:size], self.data[size:]
        return head

    def receive_into(self, buffer):
        buffer[:] = self.receive(len(buffer))

    def send(self, data, file=None):
        self.replies.append(bytes(data))


def is_gone(pid):
    for _ in range(500):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.01)
    return False


def test_outputs_and_status_come_back():
    ended = host.run(
        python(
            "import os; os.write(1, os.read(0, 9) + b'\\xff\\n'); os.write(2, b'e'); os._exit(3)", stdin="é".encode()
        )
    )
    assert (ended.returncode, ended.stdout, ended.stderr) == (3, "é\ufffd\n", "e")


def test_endless_output_is_cut(monkeypatch):
    monkeypatch.setattr(process, "MAX_OUTPUT", 1000)
    ended = host.run(python("print('x' * 100_000)"))
    assert ended.stdout == "x" * 1000 + "\n[gpulab dropped the output after 1,000 characters]\n"


@pytest.mark.parametrize("ending", ["exit", "timeout", "interrupt"])
def test_nothing_is_left_behind(ending):
    heard = []

    def echo(name, text):
        heard.append(text)
        if ending == "interrupt" and text.endswith("\n"):
            raise KeyboardInterrupt

    gc.collect()  # or an earlier test's garbage may close a file meanwhile
    files = psutil.Process().num_fds()
    if ending == "exit":
        host.run(python(STARTS_ANOTHER, on_output=echo))
    else:
        with pytest.raises(KernelTimeout if ending == "timeout" else KeyboardInterrupt):
            host.run(
                python(STARTS_ANOTHER + "time.sleep(60)", on_output=echo, timeout=2 if ending == "timeout" else 60)
            )
    assert is_gone(int("".join(heard)))
    assert psutil.Process().num_fds() <= files


def test_the_child_dies_with_its_parent():
    code = (
        "import subprocess; from gpulab import host; echo = lambda name, text: print(text, end='', flush=True); "
        "host.run(host.Command(['sh', '-c', 'echo $$; sleep 60'], on_output=echo, launcher=subprocess.Popen))"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as parent:
        pid = int(parent.stdout.readline())
        parent.kill()
    assert is_gone(pid)


def test_only_the_launcher_that_is_given_starts_a_command():
    def echoing(arguments, **options):
        return subprocess.Popen(["echo", *arguments], **options)

    assert host.run(host.Command(["not", "run"], launcher=echoing)).stdout == "not run\n"
    with pytest.raises(TypeError, match="launcher"):
        host.Command(["not", "run"])


def test_shared_memory_makes_no_class_for_its_size():
    before = set(ctypes.Array.__subclasses__())
    array, file = shared_bytes(12_347)
    os.close(file)
    assert array.tolist() == [0] * 12_347 and set(ctypes.Array.__subclasses__()) <= before


def test_an_adopted_array_changes_in_place_and_cannot_be_freed():
    server, array = new_server(), np.zeros(4, np.uint8)
    address = server.model.adopt("a", array).address
    script = (
        request("copy", address + 1, 2, 4096, 2, 2, 1, 4, 0, 0) + b"\x07\x09" + request("release", address, 0, 0, 0, 0)
    )
    server.serve(Script(script))
    assert array.tolist() == [0, 7, 9, 0]
    assert [(call.kind, call.ok) for call in server.log.calls] == [("copy", True), ("free", False)]


@pytest.mark.parametrize(
    "message", [request("unheard of"), request("find"), HEADER.pack(b"load", 0, 1 << 60) + bytes(STACK.size)]
)
def test_a_malformed_message_stops_the_program(message):
    with pytest.raises(KernelFault, match="makes no sense"):
        host.run(python(RELAY, stdin=message, timeout=30), new_server())


@pytest.mark.parametrize("seed", range(20))
def test_any_request_is_answered_or_refused(seed):
    """Whatever the words, the server itself never fails, and the bytes beside an allocation do not change."""
    rng, server, guarded = random.Random(seed), new_server(tracing=seed % 2), np.zeros(96, np.uint8)
    address = server.model.adopt("a", guarded[32:64]).address
    server.serve(Script(request("load")))
    edges = [address, address + 31, address - 1, address + 32, 1 << 32, 1 << 63, (1 << 64) - 1]
    counts = {op: count or 0 for op, (_, count) in server.handlers.items()} | WORDS_OF_WORK
    outcomes = set()
    for _ in range(300):
        op = rng.choice([*counts, "copy", "fill", "texture"])
        words = [rng.choice(edges if rng.random() < 0.3 else [0, 1, 1, 2, 4, 8, 32]) for _ in range(counts[op])]
        if op in ("copy", "fill", "texture"):
            words[0] = rng.choice(edges[:4])
        if op in ("copy", "fill") and rng.random() < 0.8:
            words[-2 - (op == "fill")] = 0  # the queue
        script = Script(request(op, *words, data=rng.choice([b"", b"k", b"\xff\xfe", b"name"])) + b"\x55" * 64)
        try:
            server.serve(script)
            outcomes.add("refused" if REPLY.unpack_from(script.replies[0])[0] else "answered")
        except KernelFault as fault:
            assert "makes no sense" in str(fault)
            outcomes.add("stopped")
    assert outcomes == {"answered", "refused", "stopped"}
    assert not guarded[:32].any() and not guarded[64:].any()
