"""Gets what the whole suite needs before it starts. Tests marked `gpu` skip where there is none."""

import functools
import os
import re
import signal
import subprocess
import sys

import pytest

# What --quick leaves out: tests that start a browser, a slow compiler or many processes, and the long sweeps.
# They are found by their ids.
SLOW = re.compile(
    "sycl|jupyterlab|tests/(course|released|project|standins|host|execution)/|builtin_exercises|host_work|cheating|class_command|fair_limits"
    "|judge/test_(projects|rubrics|speed|spread|own_launches)"
    "|gradescope|test_sandbox|grader_commands|changed_files|carried_cache|benchmark_repeats|opencl_(mistakes|builtins)"
    "|host_findings|test_debugger|csharp|test_code_picture|test_accuracy|test_clock|test_arithmetic|confined"
    "|races_without_a_line|test_shortcuts|test_ported_cases|test_trace_picture|test_charts|test_estimates|test_sim_limits"
)


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="only the tests to run while editing")


def pytest_collection_modifyitems(config, items):
    if config.option.quick:
        config.hook.pytest_deselected(items=[item for item in items if SLOW.search(item.nodeid)])
        items[:] = [item for item in items if not SLOW.search(item.nodeid)]


@functools.cache
def _has_gpu():
    from gpulab.hardware import cuda

    return bool(cuda.discover("cuda")[0])


def pytest_configure():
    """A shell's background job ignores SIGINT, and the tests that interrupt an endless kernel would never end."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # No test goes to NuGet. Without a feed of your own, this one has no packages, and so .NET is not fetched either.
    os.environ.setdefault("GPULAB_NUGET", os.path.join(os.path.dirname(__file__), "dialects", "csharp", "recorded"))


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    """So that no test's clock runs during a download. Tests that are named get what they need as they go."""
    config = session.config
    whole = config.args_source != pytest.Config.ArgsSource.ARGS and not (
        config.option.keyword or config.option.markexpr or config.option.quick
    )
    if whole and not config.option.collectonly and not hasattr(config, "workerinput"):
        subprocess.run([sys.executable, "-m", "gpulab", "setup"])
        import chromium  # a machine that runs only some tests may lack Playwright

        chromium.get()


@pytest.fixture
def stack_limit():
    """Sets the limit that programs inherit, which the shell or a loaded library may have raised. -1 is none."""
    import resource

    before = resource.getrlimit(resource.RLIMIT_STACK)
    yield lambda size: resource.setrlimit(resource.RLIMIT_STACK, (before[1] if size < 0 else size, before[1]))
    resource.setrlimit(resource.RLIMIT_STACK, before)


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not _has_gpu():
        pytest.skip("needs an NVIDIA GPU, and this machine has none that gpulab can use")
