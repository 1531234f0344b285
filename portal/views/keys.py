"""Keys to the Requester API: a manager's own, and for an admin everyone's."""

from flask import Blueprint, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from flask_wtf import FlaskForm
from wtforms import StringField

from portal.accounts import keys
from portal.models import Role, User
from portal.views.access import for_managers, me
from portal.views.forms import reporting, status_of
from portal.views.paging import paged

blueprint = Blueprint("keys", __name__, url_prefix="/account/keys")


class KeyForm(FlaskForm):
    note = StringField("What it is for", description="Optional. It helps you to tell your keys apart.")


@blueprint.route("", methods=["GET", "POST"])
@for_managers
def index() -> ResponseReturnValue:
    form = KeyForm()
    if form.validate_on_submit():
        with reporting(form):
            key, secret = keys.add(me(), form.note.data or "")
            # No redirect: the secret would have to wait in the cookie.
            return render_template("keys/made.html", key=key, secret=secret)
    page = paged(keys.listed(_owner()))
    return render_template("keys/index.html", form=form, page=page, hindrance=keys.hindrance), status_of(form)


@blueprint.post("/<key_id>/revoke")
@for_managers
def revoke(key_id: str) -> ResponseReturnValue:
    with reporting():
        keys.revoke(key_id, owner=_owner())
        flash(f"Revoked {key_id}.", "success")
    return redirect(url_for(".index"))


def _owner() -> User | None:
    return None if me().can_act_as(Role.ADMIN) else me()
