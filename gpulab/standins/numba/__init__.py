"""Connects numba-cuda to the simulator.

Its arrays, streams, events, dispatchers and ufuncs stay its own. Only what lies under them is replaced: the driver's
functions, and the class that compiles and launches one kernel for one set of types.
"""
