"""Tells whether a program expects a call to fail, as when it asks for a second GPU and carries on without."""

import functools
import re
from collections.abc import Iterator

from tree_sitter import Node

from gpulab.dialects import cpp_syntax

_API_CALL = re.compile(rb"(cuda|cu|cublas|curand|cl)[A-Z]\w+")
_PASS_A_TEST_ON = ("parenthesized_expression", "unary_expression", "binary_expression", "condition_clause")


@functools.lru_cache(maxsize=256)
def is_handled(text: str, line: int) -> bool:
    """Does the code branch on the status of that line's call, there or in the next statement?

    A macro or a function that is given the status does not count: it reports what nobody expected.
    """
    root = cpp_syntax.parse(text.encode("utf-8", "replace"))
    calls = [node for node in _within(root, line - 1) if _is_api_call(node)]
    return bool(calls) and all(_is_tested(call) or _is_kept_and_tested(call) for call in calls)


def _within(node: Node, row: int | None = None) -> Iterator[Node]:
    """It and all its parts, or those of them that are on this row."""
    if row is None or node.start_point.row <= row <= node.end_point.row:
        yield node
        for child in node.named_children:
            yield from _within(child, row)


def _is_api_call(node: Node) -> bool:
    return node.type == "call_expression" and bool(_API_CALL.fullmatch(node.children[0].text or b""))


def _is_tested(node: Node) -> bool:
    while (parent := node.parent) and parent.type in (*_PASS_A_TEST_ON, "assignment_expression"):
        node = parent
    return bool(parent and parent.child_by_field_name("condition") == node)


def _is_kept_and_tested(call: Node) -> bool:
    keeper = call.parent
    if not keeper or keeper.type not in ("init_declarator", "assignment_expression") or not keeper.parent:
        return False
    after = keeper.parent.next_named_sibling
    while after and after.type == "comment":
        after = after.next_named_sibling
    return bool(after and any(node.text == keeper.children[0].text and _is_tested(node) for node in _within(after)))
