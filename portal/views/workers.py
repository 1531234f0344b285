"""Managers' pages for workers: their records, qualifications and blocks."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_wtf import FlaskForm
from wtforms import SelectField, TextAreaField

from portal.models import Campaign, User, db
from portal.qualifications import blocks, workers
from portal.views.access import for_managers
from portal.views.forms import campaign_choices, reporting, status_of
from portal.views.granting import ChoiceForm, row_id, ticked
from portal.views.paging import paged

blueprint = Blueprint("workers", __name__, url_prefix="/workers")


def _scope_choices() -> list[tuple[str, str]]:
    return [("", "The whole site"), *campaign_choices()]


class BlockForm(FlaskForm):
    campaign = SelectField("Block from", choices=_scope_choices, validate_choice=False)
    reason = TextAreaField("Reason", description="For managers. The worker is not shown it.")

    def scope(self) -> Campaign | None:
        return db.get_or_404(Campaign, row_id(self.campaign.data)) if self.campaign.data else None


@blueprint.route("", methods=["GET", "POST"])
@for_managers
def index() -> ResponseReturnValue:
    form = ChoiceForm()
    page = paged(workers.matching(request.args.get("q", ""), only_blocked="blocked" in request.args))
    if form.validate_on_submit():
        with reporting(form):
            form.apply_to(ticked())
            return redirect(page.url(page.number))
    return render_template(
        "workers/index.html", page=page, records=workers.records(page.items), form=form, ticked=ticked()
    ), status_of(form)


@blueprint.route("/<id:user_id>", methods=["GET", "POST"])
@for_managers
def show(user_id: int) -> ResponseReturnValue:
    worker = db.get_or_404(User, user_id)
    form = ChoiceForm()
    if form.validate_on_submit():
        with reporting(form):
            form.apply_to({user_id: None})
            return redirect(url_for(".show", user_id=user_id))
    return _page(worker, form, BlockForm(formdata=None)), status_of(form)


@blueprint.route("/<id:user_id>/block", methods=["GET", "POST"])
@for_managers
def block(user_id: int) -> ResponseReturnValue:
    worker = db.get_or_404(User, user_id)
    form = BlockForm()
    if form.validate_on_submit():
        with reporting(form):
            blocks.block(worker, form.scope(), form.reason.data or "")
            flash(f"{worker.username} is blocked from {blocks.scope(form.scope())}.", "success")
            return redirect(url_for(".show", user_id=user_id))
    return _page(worker, ChoiceForm(formdata=None), form), status_of(form)


@blueprint.post("/<id:user_id>/unblock")
@for_managers
def unblock(user_id: int) -> ResponseReturnValue:
    worker, campaign = db.get_or_404(User, user_id), BlockForm().scope()
    blocks.unblock(worker, campaign)
    flash(f"The block of {worker.username} from {blocks.scope(campaign)} is lifted.", "success")
    return redirect(url_for(".show", user_id=user_id))


def _page(worker: User, form: ChoiceForm, block_form: BlockForm) -> str:
    page = paged(workers.tallies(worker))
    return render_template(
        "workers/show.html",
        record=workers.records([worker])[0],
        page=page,
        tasks=workers.tasks_of(page.items),
        form=form,
        block_form=block_form,
    )
