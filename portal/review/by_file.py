"""Reviewing with a results file. It becomes a plan, which is shown, then carried out whole or not at all."""

import enum
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, BinaryIO, NamedTuple

import sqlalchemy as sa

from portal.campaigns.input_file.rows import Sightings
from portal.errors import Refused
from portal.models import ANSWERED, Assignment, ManualTask, Status, db, together
from portal.names import clean_code, printable
from portal.review import decisions, marks
from portal.review.marks import Mark
from portal.sorting.schedule import hold_sorts
from portal.turk_ids import Id, plain_number

# They are stored in one transaction, which on SQLite keeps workers waiting.
MAX_DECISIONS = 100_000
MAX_PROBLEMS = 20
_LOOKED_UP_AT_ONCE = 500


class Act(enum.StrEnum):
    APPROVE = "approve"
    REJECT = "reject"
    UNDO = "undo"


class Step(NamedTuple):
    line: int
    task_id: int
    assignment_id: int
    # Of the answer, when the plan was made.
    revision: int
    act: Act
    feedback: str


@dataclass
class Plan:
    steps: list[Step] = field(default_factory=list)
    # Rows whose answers have that decision already, and rows with none.
    decided: int = 0
    unmarked: int = 0
    notes: list[str] = field(default_factory=list)
    unit: str = "line"

    def by_task(self) -> list[tuple[ManualTask, Counter[Act]]]:
        counts: dict[int, Counter[Act]] = defaultdict(Counter)
        for step in self.steps:
            counts[step.task_id][step.act] += 1
        return [(db.session.get_one(ManualTask, task_id), counts[task_id]) for task_id in sorted(counts)]

    def rewards(self) -> int:
        """The cents that workers would earn by it."""
        return sum(task.reward * (acts.total() - acts[Act.REJECT]) for task, acts in self.by_task())


class BadRows(Refused):
    def __init__(self, problems: list[str]) -> None:
        super().__init__("\n".join(["Nothing was changed.", *problems]))
        self.problems = problems


def plan(stream: BinaryIO, *, encoding: str = "utf-8", sheet: str | None = None) -> Plan:
    file = marks.open_file(stream, encoding, sheet)
    planner, found = _Planner(Plan(unmarked=file.row_count, unit=file.unit)), marks.marks_in(file)
    while some := list(islice(found, _LOOKED_UP_AT_ONCE)):
        planner.take(some)
    if planner.problems:
        more = planner.problem_count - len(planner.problems)
        raise BadRows(planner.problems + [f"And {more:,} more."] * bool(more))
    if planner.plan.unmarked == file.row_count:
        raise Refused("No row has an x under Approve or a reason under Reject.", "file")
    planner.plan.notes = [*file.notes, *planner.notes()]
    return planner.plan


def carry_out(steps: Sequence[Step]) -> Counter[Act]:
    """Refused if an answer has been corrected or decided otherwise since. Counts those that it changed."""
    decide = {
        Act.APPROVE: decisions.approve,
        Act.REJECT: decisions.reject,
        Act.UNDO: decisions.undo_rejection,
    }
    groups: dict[tuple[int, Act], list[Step]] = defaultdict(list)
    for step in steps:
        groups[step.task_id, step.act].append(step)
    done: Counter[Act] = Counter()
    with together():
        if len(task_ids := {task_id for task_id, _ in groups}) > 1:
            hold_sorts(task_ids)
        for (task_id, act), group in sorted(groups.items()):
            task = db.session.get_one(ManualTask, task_id)
            for start in range(0, len(group), decisions.MAX_AT_ONCE):
                some = group[start : start + decisions.MAX_AT_ONCE]
                seen = {step.assignment_id: step.revision for step in some}
                done[act] += len(
                    decide[act](task, seen, {step.assignment_id: step.feedback for step in some})
                )
    return done


class _Planner:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.problems: list[str] = []
        self.problem_count = 0
        self._earlier: dict[int, tuple[int, tuple[Status, str]]] = {}
        self._bare, self._corrected = Sightings(plan.unit), Sightings(plan.unit)

    def take(self, some: Sequence[Mark]) -> None:
        answers = _answers([mark.assignment_id for mark in some])
        for mark in some:
            self.plan.unmarked -= 1
            try:
                self._take(mark, answers.get(mark.assignment_id))
            except Refused as problem:
                self.problem_count += 1
                if len(self.problems) < MAX_PROBLEMS:
                    self.problems.append(f"{self.plan.unit.title()} {mark.line}: {problem}")
        if len(self.plan.steps) > MAX_DECISIONS:
            raise Refused(f"A file can make at most {MAX_DECISIONS:,} decisions. Split it.", "file")

    def notes(self) -> Iterator[str]:
        if self._bare:
            yield f"Reject has a mark and no reason on {self._bare}. The mark is all that the worker is told."
        if self._corrected:
            yield (
                f"The answer on {self._corrected} differs from the one that is stored: its worker has "
                "corrected it. Export again to see what you are deciding on."
            )

    def _take(self, mark: Mark, stored: sa.Row[Any] | None) -> None:
        status, feedback = decision = mark.decision()
        if stored is None:
            given = printable(mark.assignment_id[:64])
            raise Refused(f"This site has no answer with the AssignmentId “{given}”.")
        _check_ids(mark, stored)
        line, earlier = self._earlier.setdefault(stored.id, (mark.line, decision))
        if earlier != decision:
            raise Refused(f"The same assignment has another decision on {self.plan.unit} {line}.")
        if line != mark.line or stored.status is status:
            self.plan.decided += 1
            return
        act = _act(mark, stored.status, status)
        if mark.is_bare and not mark.requester_feedback:
            self._bare.add(mark.line)
        if stored.revision and _differs(mark, stored):
            self._corrected.add(mark.line)
        # What the export put under RequesterFeedback was the reason for the rejection.
        if act is Act.UNDO and _plain(feedback) == _plain(stored.feedback or ""):
            feedback = ""
        self.plan.steps.append(Step(mark.line, stored.task_id, stored.id, stored.revision, act, feedback))


def _answers(given: Sequence[str]) -> dict[str, sa.Row[Any]]:
    query = sa.select(
        *(Assignment.id, Assignment.token, Assignment.task_id, Assignment.hit_id, Assignment.worker_id),
        *(Assignment.status, Assignment.revision, Assignment.feedback, Assignment.answer),
    )
    numbers = [number for one in given if (number := plain_number(one))]
    found = {}
    for named in (Assignment.token.in_(given), Assignment.id.in_(numbers)):
        for row in db.session.execute(query.where(named)):
            if row.status in ANSWERED:
                found[str(row.id)] = found[row.token or str(row.id)] = row
    return found


def _check_ids(mark: Mark, stored: sa.Row[Any]) -> None:
    for column, kind, given, number in (
        ("HITId", Id.HIT, mark.hit_id, stored.hit_id),
        ("WorkerId", Id.WORKER, mark.worker_id, stored.worker_id),
    ):
        if given and kind.number_in(given) != number:
            raise Refused(
                f"Its {column} is “{printable(given[:64])}”, but its assignment's is {kind.of(number)}. "
                "A column may have been sorted without the others."
            )


def _act(mark: Mark, old: Status, new: Status) -> Act:
    if old is Status.SUBMITTED:
        return Act.APPROVE if new is Status.APPROVED else Act.REJECT
    if old is Status.APPROVED:
        raise Refused("The answer has been approved, and an approval is final. Empty its Reject cell.")
    if mark.status != Status.REJECTED:
        raise Refused(
            "The answer has been rejected, which the file does not show. To approve it after all, put "
            "Rejected under AssignmentStatus. Otherwise empty its Approve cell."
        )
    return Act.UNDO


def _differs(mark: Mark, stored: sa.Row[Any]) -> bool:
    now = {
        name: value if isinstance(value, str) else "|".join(value) for name, value in stored.answer.items()
    }
    names = {*mark.answer, *now} if mark.answer else ()
    return any(_plain(now.get(name, "")) != _plain(mark.answer.get(name, "")) for name in names)


def _plain(cell: str) -> str:
    """Without what an export or a spreadsheet changes."""
    return clean_code(cell).removeprefix("'").strip()
