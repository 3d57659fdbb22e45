"""From what was found of an answer to the points for each item of a rubric."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from gpulab_grader.exercise.authoring import AtMost, Exercise, Item
from gpulab_grader.judge import costs
from gpulab_grader.report.reports import Group, Points, Timed

_MOST_UNDER = 4  # how many times too short an estimate that is in doubt may be
IN_DOUBT = "its estimated time cannot be trusted"


@dataclass(frozen=True)
class Facts:
    """Of one answer."""

    groups: Sequence[Group] = ()
    extra: Sequence[Group] = ()  # failed cases outside the groups, which count against every item
    broken: Collection[AtMost] = ()
    used: Collection[str] = ()
    timed: Timed | None = None
    alone: Mapping[str, Collection[str] | None] = field(default_factory=dict)  # by kernel, the groups that it fails


def blank(exercise: Exercise) -> tuple[Points, ...]:
    """The rubric as a student sees it before an attempt."""
    return tuple(Points(item.title, item.points, None, asks(item), by_hand=item.by_hand) for item in exercise.rubric)


def asks(item: Item) -> str:
    if item.by_hand:
        return "marked by your teacher"
    parts = [f"uses {_listed(item.uses)}"] * bool(item.uses) + [f"no {_listed(item.avoids)}"] * bool(item.avoids)
    parts += map(_limit, item.rules)
    parts += [f"an estimated time within {item.within:g} times the solution's"] if item.within else []
    if item.kernel or item.cases or not parts:
        cases = _groups(item.cases) if item.cases else "every group of cases"
        parts.insert(0, f"`{item.kernel}` is right by itself on {cases}" if item.kernel else f"right on {cases}")
    return "; ".join(parts) + ". Required for any points" * item.required


def _limit(rule: AtMost) -> str:
    if not rule.times:
        return f"at most {rule.plus:g} {costs.label(rule)}" if rule.plus else f"no {costs.label(rule)}"
    plus = f", plus {rule.plus:g}" if rule.plus else ""
    return f"{costs.label(rule)} at most {rule.times:g} times the solution's{plus}"


def points(exercise: Exercise, facts: Facts) -> tuple[Points, ...]:
    rows = []
    for item in exercise.rubric:
        share, why = (None, "") if item.by_hand else _judged(item, facts)
        earned = None if share is None else round(item.points * share, 4)
        rows.append(Points(item.title, item.points, earned, asks(item), why, item.by_hand))
    return tuple(rows)


def share_earned(groups: Sequence[Group]) -> float:
    return sum(group.weight for group in groups if group.earned) / sum(group.weight for group in groups)


def forfeited(exercise: Exercise, facts: Facts) -> Item | None:
    """The required item that the answer breaks."""
    return next((item for item in exercise.rubric if item.required and _breaches(item, facts)), None)


def _judged(item: Item, facts: Facts) -> tuple[float, str]:
    """Its share, and why that is not all."""
    groups = [group for group in facts.groups if not item.cases or group.name in item.cases]
    if not groups:
        return 0, "no case could be run"
    failed = [group.name for group in (*groups, *facts.extra) if not group.earned]
    if item.kernel and failed:
        if (alone := facts.alone.get(item.kernel)) is None:
            return 0, "it cannot be tried by itself here, so the whole must be right"
        failed = [group.name for group in groups if group.name in alone]
    is_measured = item.rules or item.within
    is_conditional = is_measured or item.uses or item.avoids
    if failed and not is_conditional:
        return 0 if item.kernel else share_earned([*groups, *facts.extra]), f"fails {_groups(failed)}"
    if failed or (is_measured and not all(group.earned for group in (*facts.groups, *facts.extra))):
        return 0, "the answer must be right first"
    faults = [
        *_breaches(item, facts),
        *(f"too many {costs.label(rule)}" for rule in item.rules if rule in facts.broken),
    ]
    faults += _too_slow(item.within, facts.timed) if item.within else []
    return (0, "; ".join(faults)) if faults else (1, "")


def _too_slow(within: float, timed: Timed | None) -> list[str]:
    if timed is None:
        return ["it could not be timed"]
    if timed.ratio > within:
        return [f"takes {timed.ratio:.2f} times the solution's time"]
    return [IN_DOUBT] if timed.doubts and max(timed.ratio, 1) * _MOST_UNDER > within else []


def _breaches(item: Item, facts: Facts) -> list[str]:
    lacking = [f"does not use {name}" for name in item.uses if name.lower() not in facts.used]
    return lacking + [f"uses {name}" for name in item.avoids if name.lower() in facts.used]


def _listed(names: Sequence[str] | str) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1] if names else ""]))


def _groups(names: Sequence[str]) -> str:
    return _listed([f'"{name}"' for name in names])
