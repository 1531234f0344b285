"""From the ids in a request to what they name."""

import sqlalchemy as sa

from portal.models import ANSWERED, Assignment, Hit, User, db
from portal.mturk.errors import does_not_exist
from portal.turk_ids import Id, plain_number


def hit(hit_id: str) -> Hit:
    """Any that has been posted, from a file too."""
    found = db.session.get(Hit, Id.HIT.number_in(hit_id) or 0)
    if found is None or found.task.posted_at is None:
        raise does_not_exist("Hit", hit_id)
    return found


def assignment(assignment_id: str) -> Assignment:
    """Only one that has been answered: until then its id is its worker's secret."""
    number = plain_number(assignment_id)
    named = Assignment.id == number if number else Assignment.token == assignment_id
    found = db.session.scalar(sa.select(Assignment).where(named))
    if found is None or found.status not in ANSWERED:
        raise does_not_exist("Assignment", assignment_id)
    return found


def worker(worker_id: str) -> User:
    found = db.session.get(User, Id.WORKER.number_in(worker_id) or 0)
    if found is None:
        raise does_not_exist("Worker", worker_id)
    return found
