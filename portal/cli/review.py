"""`hitline review`."""

from collections.abc import Callable, Iterator
from pathlib import Path

import click

from portal.campaigns import tasks
from portal.cli.agreement import posted_hit
from portal.cli.common import EXISTING_FILE, say, warn, with_site, write_data
from portal.models import now
from portal.models.engine import end_reading
from portal.money import dollars
from portal.names import printable
from portal.review import auto_approval, by_file, decisions, reopening
from portal.review.by_file import Act, Plan

_ID = click.IntRange(1, 2**63 - 1)


def _answers(command: Callable[..., None]) -> Callable[..., None]:
    command = click.option("--feedback", default="", help="What the workers are told.")(command)
    return click.argument("ids", metavar="ASSIGNMENT_ID...", type=_ID, nargs=-1, required=True)(command)


@click.group()
def review() -> None:
    """Approve and reject answers, by the assignment_id in an export. All are changed, or none."""


@review.command()
@_answers
@with_site
def approve(ids: tuple[int, ...], feedback: str) -> None:
    """Approve answers. An approval is final."""
    say(f"Approved: {len(decisions.approve(decisions.task_of(ids), dict.fromkeys(ids), feedback)):,}")


@review.command()
@_answers
@click.option("--again", is_flag=True, help="Ask other workers for new answers in their place.")
@with_site
def reject(ids: tuple[int, ...], feedback: str, again: bool) -> None:
    """Reject answers, with a reason in --feedback."""
    decide = reopening.reject_and_replace if again else decisions.reject
    say(f"Rejected: {len(decide(decisions.task_of(ids), dict.fromkeys(ids), feedback)):,}")


@review.command()
@_answers
@with_site
def undo(ids: tuple[int, ...], feedback: str) -> None:
    """Undo rejections, which approves the answers."""
    say(f"Approved: {len(decisions.undo_rejection(decisions.task_of(ids), dict.fromkeys(ids), feedback)):,}")


@review.command("approve-all")
@click.argument("task_id", metavar="TASK_ID", type=int)
@with_site
def approve_all(task_id: int) -> None:
    """Approve every answer to a Manual Task that waits for review."""
    say(f"Approved: {auto_approval.approve_all(tasks.numbered(task_id), now()):,}")


@review.command()
@click.argument("hit_id", type=_ID)
@with_site
def again(hit_id: int) -> None:
    """Send a HIT round again, for one more answer."""
    hit = posted_hit(hit_id)
    reopening.ask_again(hit)
    say(f"HIT {hit_id} now wants {hit.max_assignments} answers.")


@review.command("file")
@click.argument("path", metavar="FILE", type=EXISTING_FILE)
@click.option("--encoding", default="utf-8", show_default=True)
@click.option("--sheet", metavar="NAME", help="Which sheet of a workbook, if several have data.")
@click.option("--dry-run", is_flag=True, help="Only show what would be done.")
@click.option("--yes", is_flag=True, help="Do not ask before doing it.")
@with_site
def with_file(path: Path, encoding: str, sheet: str | None, dry_run: bool, yes: bool) -> None:
    """Review with a Mechanical Turk results file: an x under Approve, or a reason under Reject."""
    with path.open("rb") as stream:
        plan = by_file.plan(stream, encoding=encoding, sheet=sheet)
    for note in plan.notes:
        warn(printable(note))
    write_data(f"{printable(line)}\n" for line in _described(plan))
    if plan.steps and not dry_run:
        end_reading()
        if not yes:
            click.confirm("An approval is final. Go on?", abort=True, err=True)
        done = by_file.carry_out(plan.steps)
        say(f"Approved: {done[Act.APPROVE] + done[Act.UNDO]:,}. Rejected: {done[Act.REJECT]:,}.")


def _described(plan: Plan) -> Iterator[str]:
    for step in plan.steps:
        if step.act is Act.REJECT:
            yield f"Reject {plan.unit} {step.line}: {step.feedback}"
    for task, acts in plan.by_task():
        yield (
            f"Manual Task {task.id} ({task.name}): {acts[Act.APPROVE]:,} to approve, "
            f"{acts[Act.REJECT]:,} to reject, {acts[Act.UNDO]:,} rejected before and now to approve."
        )
    yield f"Workers earn {dollars(plan.rewards())}."
    yield f"Left as they are: {plan.unmarked:,} with no decision, {plan.decided:,} already decided so."


COMMANDS = (review,)
