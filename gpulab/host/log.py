"""What is written down while a program runs: its calls for the grader, and findings for the learner."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from gpulab.host.memory import Region
from gpulab.host.records import Call, CallKind
from gpulab.host.refusals import Refusal
from gpulab.model.errors import NotSimulated
from gpulab.model.findings import Finding, HostKind, Severity
from gpulab.model.source import Place

MAX_NOTES = 20  # of each severity
_WARNINGS = ("failed-allocation", "unchecked-error", "missing-wait", "limitation")


class Log:
    """`most_calls` ends a loop of calls where no clock does."""

    def __init__(self, most_calls: int | None = None) -> None:
        self.place: Place | None = None  # the learner's line that made the call now being served
        self.is_handled: Callable[[Place], bool] = lambda place: False  # does that line expect its call to be refused?
        self._most_calls = most_calls
        self.clear()

    def clear(self) -> None:
        self.calls: list[Call] = []
        self._known_calls: dict[Call, Call] = {}  # so that each turn of a loop takes only a pointer
        self._notes: Counter[Finding] = Counter()
        self.about: dict[str, Region] = {}  # by a note's message
        self._unlisted: dict[Severity, Finding] = {}  # the first past the limit, which counts for the rest

    def call(self, kind: CallKind, detail: str, nbytes: int, *regions: Region | None, ok: bool = True) -> None:
        if len(self.calls) == self._most_calls:
            raise NotSimulated(f"The program made more than {len(self.calls):,} calls to the device. Shorten its loop.")
        call = Call(kind, detail, nbytes, tuple([region.address for region in regions if region]), ok)
        self.calls.append(self._known_calls.setdefault(call, call))

    def note(self, kind: HostKind, message: str, severity: Severity | None = None, about: object = None) -> None:
        """Add a finding at the line of the call now being served. It may be `about` a region."""
        if not message:
            return
        file, line = self.place or (None, None)
        is_expected = kind == "invalid-call" and self.place and self.is_handled(self.place)
        severity = severity or ("warning" if kind in _WARNINGS or is_expected else "error")
        self.add(Finding(kind, severity, line, None, message, file=file))
        if isinstance(about, Region) and len(self.about) < 2 * MAX_NOTES:
            self.about.setdefault(message, about)

    def add(self, note: Finding) -> None:
        if note not in self._notes:
            if note.severity in self._unlisted:
                note = self._unlisted[note.severity]
            elif sum(each.severity == note.severity for each in self._notes) == MAX_NOTES:
                self._unlisted[note.severity] = note
        self._notes[note] += 1

    def refused(self, refusal: Refusal) -> None:
        if not refusal.is_noted:
            refusal.is_noted = True
            self.note(refusal.kind, str(refusal), about=refusal.about)

    @property
    def notes(self) -> list[Finding]:
        counted = {note: replace(note, count=count) for note, count in self._notes.items()}
        unlisted = [counted.pop(first) for first in self._unlisted.values()]
        more = "From here on, {0.count:,} more {0.severity}s are not listed. Mend those above, and run it again."
        return [*counted.values(), *(replace(first, message=more.format(first)) for first in unlisted)]
