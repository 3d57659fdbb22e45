"""The graph algorithms that loops, calls and the flow of values need."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from graphlib import TopologicalSorter
from typing import TypeVar

T = TypeVar("T")


def components(nodes: Sequence[int], successors: Callable[[int], Iterable[int]]) -> list[list[int]]:
    """The strongly connected components, each before all that it leads to, and otherwise lowest node first."""
    inside = set(nodes)
    forward = {node: [to for to in successors(node) if to in inside] for node in nodes}
    backward: dict[int, list[int]] = {node: [] for node in nodes}
    for node, targets in forward.items():
        for to in targets:
            backward[to].append(node)
    # Kosaraju's method: in reverse order of finishing, each node gathers what leads to it and is still free.
    seen: set[int] = set()
    finished = [node for root in nodes for node in walk(root, forward, seen)]
    seen.clear()
    groups = {min(group): sorted(group) for root in reversed(finished) if (group := walk(root, backward, seen))}
    leader = {node: first for first, group in groups.items() for node in group}
    sorter = TopologicalSorter[int]()
    for first, group in groups.items():
        sorter.add(first, *{leader[by] for node in group for by in backward[node]} - {first})
    sorter.prepare()
    ready, order = list[int](), []
    while ready := sorted([*ready, *sorter.get_ready()]):
        order.append(groups[ready[0]])
        sorter.done(ready.pop(0))
    return order


def reachable(
    roots: Iterable[T], successors: Callable[[T], Iterable[T]], key: Callable[[T], object] = lambda node: node
) -> list[T]:
    """The roots and all that they lead to, nearest first. `key` tells nodes apart."""
    found, waiting = dict[object, T](), deque(roots)
    while waiting:
        if key(node := waiting.popleft()) not in found:
            found[key(node)] = node
            waiting += successors(node)
    return list(found.values())


def live_before(
    successors: Mapping[int, Sequence[int]], reads: Mapping[int, set[T]], writes: Mapping[int, set[T]]
) -> dict[int, set[T]]:
    """For each node, what may be read from there on before it is written."""
    live, changed = {node: set(reads[node]) for node in reversed(list(successors))}, True
    while changed:
        changed = False
        for node, own in live.items():
            size = len(own)
            for to in successors[node]:
                own |= live[to] - writes[node]
            changed |= len(own) != size
    return live


def walk(root: int, edges: dict[int, list[int]], seen: set[int]) -> list[int]:
    """The unseen nodes reachable from `root`, in the order that a depth-first search finishes them."""
    if root in seen:
        return []
    seen.add(root)
    stack, finished = [(root, iter(edges[root]))], []
    while stack:
        to = next((to for to in stack[-1][1] if to not in seen), None)
        if to is None:
            finished.append(stack.pop()[0])
        else:
            seen.add(to)
            stack.append((to, iter(edges[to])))
    return finished
