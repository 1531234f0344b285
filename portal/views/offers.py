"""The proof that a worker was offered a HIT.

A preview's address carries this instead of the HIT's number, so that nobody can browse the rows, or jump
the queue, by counting.
"""

from datetime import timedelta
from typing import NoReturn

import sqlalchemy as sa
from flask import abort, current_app, flash, make_response, redirect, render_template, url_for
from itsdangerous import BadData, URLSafeTimedSerializer
from sqlalchemy.orm import contains_eager

from portal.models import Hit, HitType, ManualTask, User, db
from portal.models.qualifications import Guard
from portal.qualifications import eligibility
from portal.qualifications.eligibility import Obstacle
from portal.views.headers import in_frame
from portal.work.availability import may_see

LASTS = timedelta(days=7)
# All that is said of work that a requirement hides.
HIDDEN = "That work is not open to you."

_WITH_HIT_TYPE = (
    sa.select(Hit, *eligibility.flags(sa.bindparam("worker", type_=sa.Integer), HitType.campaign_id))
    .join(Hit.task)
    .join(ManualTask.hit_type)
    .where(Hit.id == sa.bindparam("id"))
    .options(contains_eager(Hit.task).contains_eager(ManualTask.hit_type))
)


def make(worker: User, hit_id: int) -> str:
    return _serializer().dumps([worker.id, hit_id])


def read(offer: str, step: Guard = Guard.PREVIEW) -> tuple[User, Hit] | None:
    """None if it is no offer, or too old. Ends the request if a requirement or a block now bars the step."""
    try:
        worker_id, hit_id = _serializer().loads(offer, max_age=int(LASTS.total_seconds()))
    except BadData:
        return None
    worker = db.session.get(User, worker_id)
    found = db.session.execute(_WITH_HIT_TYPE, {"id": hit_id, "worker": worker_id}).first()
    if not (worker and found and worker.is_active):
        return None
    hit, *flags = found
    hit_type = hit.task.hit_type
    if not may_see(worker, hit_type):
        return None
    obstacles = eligibility.obstacles(worker_id, hit_type.campaign_id, *flags)
    if not eligibility.allow(obstacles, step):
        _turn_away(hit_type, obstacles)
    return worker, hit


def _turn_away(hit_type: HitType, obstacles: tuple[Obstacle, ...]) -> NoReturn:
    is_listed = eligibility.allow(obstacles, Guard.DISCOVER)
    if in_frame():
        message = " ".join(obstacle.message for obstacle in obstacles) if is_listed else HIDDEN
        page = render_template("frames/notice.html", title="Not open to you", message=message, tone="warning")
        abort(make_response(page, 403))
    flash("Since you were shown that HIT, this work has been closed to you.", "warning")
    abort(
        redirect(
            url_for("worker.view", hit_type_id=hit_type.id) if is_listed else url_for("worker.hit_types")
        )
    )


def _serializer() -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(current_app.config["SECRET_KEY"], salt="offer")
