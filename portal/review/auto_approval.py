"""Approving answers unseen: after a campaign's delay, or all of a Manual Task's at once."""

import math
import time
from collections.abc import Iterator
from datetime import datetime, timedelta

import sqlalchemy as sa

from portal import audit
from portal.models import (
    Assignment,
    Campaign,
    HitType,
    ManualTask,
    Status,
    Tally,
    Topic,
    change,
    db,
    now,
)
from portal.models.engine import commit_and_give_way, lock_row
from portal.review import decisions
from portal.review.listing import with_status

BATCH = 500


def any_due() -> bool:
    return next(_due(), None) is not None


def approve_due(seconds: float = math.inf, task: ManualTask | None = None) -> int:
    """Work for about that long, and count the answers approved."""
    end, total = time.monotonic() + seconds, 0
    for task_id, up_to, asked_for in list(_due(*([ManualTask.id == task.id] if task else []))):
        while True:
            count = _approve_some(task_id, up_to, asked_for)
            total += count
            if time.monotonic() > end:
                return total
            if count < BATCH:
                break
    return total


def approve_all(task: ManualTask, up_to: datetime, seconds: float = math.inf) -> int:
    """Approve every answer that waits and was submitted by then. What takes longer is left to a job."""
    lock_row(ManualTask, task.id)
    db.session.refresh(task)
    up_to = min(up_to, now())
    is_asked_for = task.approve_up_to is not None and up_to <= task.approve_up_to
    if not is_asked_for and db.session.scalar(_waiting(task.id, up_to).limit(1)):
        task.approve_up_to, task.approver_id = up_to, audit.actor().user_id
        audit.record(Topic.TASK, task.id, task.name, "all answers approved, up to", new=up_to)
    db.session.commit()
    return approve_due(seconds, task)


def _due(*which: sa.ColumnElement[bool]) -> Iterator[tuple[int, datetime, bool]]:
    """Manual Tasks, each with the time up to which answers are due, and whether a manager asked for it."""
    asked = sa.select(ManualTask.id, ManualTask.approve_up_to).where(ManualTask.approve_up_to.is_not(None))
    for task_id, up_to in db.session.execute(asked.where(*which)).all():
        yield task_id, up_to, True
    oldest = sa.select(sa.func.min(Assignment.submitted_at)).where(
        with_status(ManualTask.id, Status.SUBMITTED)
    )
    waiting = sa.exists().where(
        Tally.task_id == ManualTask.id, Tally.answered > Tally.approved + Tally.rejected
    )
    delayed = (
        sa.select(ManualTask.id, Campaign.auto_approve_after, oldest.scalar_subquery())
        .join(ManualTask.hit_type)
        .join(HitType.campaign)
        .where(Campaign.auto_approve_after.is_not(None), waiting, *which)
    )
    for task_id, delay, submitted_at in db.session.execute(delayed).all():
        if submitted_at <= (up_to := now() - timedelta(seconds=delay)):
            yield task_id, up_to, False


def _waiting(task_id: int, up_to: datetime) -> sa.Select[tuple[int]]:
    """The oldest first. The order also keeps PostgreSQL to the index."""
    submitted = with_status(task_id, Status.SUBMITTED)
    waiting = sa.select(Assignment.id).where(submitted, Assignment.submitted_at <= up_to)
    return waiting.order_by(Assignment.submitted_at, Assignment.id)


def _approve_some(task_id: int, up_to: datetime, asked_for: bool) -> int:
    began = time.monotonic()
    lock_row(ManualTask, task_id)
    oldest = _waiting(task_id, up_to)
    rows = decisions.locked(Assignment.id.in_(db.session.scalars(oldest.limit(BATCH)).all()))
    approver_id = db.session.scalar(sa.select(ManualTask.approver_id).filter_by(id=task_id))
    decisions.store(task_id, rows, Status.APPROVED, {}, approver_id if asked_for else None)
    if asked_for and len(rows) < BATCH:
        change(sa.update(ManualTask).filter_by(id=task_id, approve_up_to=up_to).values(approve_up_to=None))
    commit_and_give_way(began)
    return len(rows)
