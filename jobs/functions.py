"""The jobs. Each takes only ids, reads what to do from the database, and can be run twice without harm."""

from portal.agreement import catching_up
from portal.campaigns import drafts, upload_job, uploads
from portal.review import auto_approval
from portal.sorting import sorter
from portal.work import answer_drafts, answers, assignments, expiry

SWEEP_SECONDS = 2
EXPIRY_SECONDS = 0.5
# Both chores together fit between two of the clock's calls for them.
CHORE_SECONDS = 2


def sort_hit_type(hit_type_id: int) -> None:
    sorter.sort_if_due(hit_type_id)


def sort_hit_type_if_short(hit_type_id: int) -> None:
    sorter.sort_if_due(hit_type_id, short=True)


def load_upload(upload_id: int) -> None:
    upload_job.load(upload_id)


def sweep() -> None:
    """A little at a time, as it shares a lane with loads that someone is waiting for."""
    uploads.sweep()
    drafts.sweep(SWEEP_SECONDS)


def enforce_deadlines() -> None:
    assignments.abandon_overdue()


def close_expired_hits() -> None:
    expiry.close_expired(EXPIRY_SECONDS)


def complete_tasks() -> None:
    """The last answer completes its Manual Task; this catches a web server that died just before."""
    answers.complete_finished()


def approve_answers() -> None:
    auto_approval.approve_due(seconds=CHORE_SECONDS)


def compare_answers() -> None:
    catching_up.catch_up_all(seconds=CHORE_SECONDS)


def sweep_answer_drafts() -> None:
    answer_drafts.sweep()
