"""Find or install compilers and runtimes, and keep what they compile."""

from gpulab.toolchains import cache
from gpulab.toolchains.installing import ensure
from gpulab.toolchains.store import Toolchain, ahead, building_store, find

__all__ = ["Toolchain", "ahead", "building_store", "cache", "ensure", "find"]
