"""The forms that run and steer a Manual Task."""

import io
from collections.abc import Mapping
from typing import Any, BinaryIO

from flask import current_app, request
from flask_wtf import FlaskForm
from flask_wtf.file import FileField, MultipleFileField
from itsdangerous import BadData, URLSafeSerializer
from wtforms import (
    BooleanField,
    Field,
    HiddenField,
    IntegerField,
    RadioField,
    SelectField,
    StringField,
    TextAreaField,
)
from wtforms.validators import InputRequired, NumberRange, ValidationError

from portal import money
from portal.campaigns.input_file import ENCODINGS, limits
from portal.campaigns.settings import TaskSettings, attributes_from
from portal.errors import Refused
from portal.media.attachments import Attachment
from portal.models import Environment, ManualTask, Priority
from portal.names import MAX_NAME
from portal.views.forms import LocalTimeField, priority_choices

_DEFAULTS = TaskSettings()
# Each is an open file while the form is read. An archive may hold far more.
MAX_LOOSE_FILES = 500


class AttributesField(Field):
    """Rows of name and value. Drawn by the `attributes` macro."""

    pairs: list[tuple[str, str]]

    def process(self, formdata: Any, data: Any = None, extra_filters: Any = None) -> None:
        if formdata:
            names, values = (request.form.getlist(f"attribute_{part}") for part in ("name", "value"))
            self.pairs = [pair for pair in zip(names, values, strict=False) if any(pair)]
        else:
            self.pairs = list(data.items()) if isinstance(data, Mapping) else []


class PriorityForm(FlaskForm):
    priority = RadioField("Priority", choices=priority_choices, coerce=int, default=_DEFAULTS.priority.value)


class ExpiryForm(FlaskForm):
    expires_at = LocalTimeField("Expiry")


class DetailsForm(FlaskForm):
    due_at = LocalTimeField("Due date")
    expires_at = LocalTimeField("Expiry")
    attributes = AttributesField("Custom attributes", description="A rule can read each by its name.")


class SteeringForm(PriorityForm, DetailsForm):
    """Saves only what its user changed, so that a stale page undoes nobody else's changes."""

    shown = HiddenField()

    def __init__(self, task: ManualTask) -> None:
        super().__init__(obj=task)
        if not self.is_submitted():
            self.shown.data = self._serializer.dumps(self._as_typed())

    def changes(self, task: ManualTask) -> dict[str, Any]:
        try:
            shown = self._serializer.loads(self.shown.data or "")
        except BadData:
            raise Refused("That form was too old to use. Reload the page and try again.") from None
        typed = self._as_typed()
        changes = {name: self[name].data for name in ("due_at", "expires_at") if typed[name] != shown[name]}
        if typed["priority"] != shown["priority"]:
            changes["priority"] = Priority(typed["priority"])
        before, after = dict(shown["attributes"]), attributes_from(self.attributes.pairs)
        if after != before:
            kept = {
                name: value for name, value in task.attributes.items() if name in after or name not in before
            }
            changes["attributes"] = kept | dict(pair for pair in after.items() if pair not in before.items())
        return changes

    @property
    def _serializer(self) -> URLSafeSerializer:
        return URLSafeSerializer(current_app.config["SECRET_KEY"], salt="shown")

    def _as_typed(self) -> dict[str, Any]:
        moments = {name: self[name].data for name in ("due_at", "expires_at")}
        times = {name: moment and moment.timestamp() // 60 for name, moment in moments.items()}
        return {"priority": self.priority.data, "attributes": self.attributes.pairs, **times}


class RewardForm(FlaskForm):
    reward = StringField("Reward", description="For each approved answer. Hitline moves no money.")

    def cents(self) -> int:
        return money.cents((self.reward.data or "").strip() or "0")


class RunForm(PriorityForm, DetailsForm, RewardForm):
    too_many = f"Up to {MAX_LOOSE_FILES} files can be chosen. Put more than that in a ZIP archive."

    file = FileField(
        "Workbook, JSON Lines, TSV or CSV file",
        description="A header that names the columns, then a row for each HIT.",
    )
    pasted = TextAreaField(
        "Pasted rows", description="Copy the cells, with their header, and paste them here."
    )
    media = MultipleFileField(
        "Media",
        description="Images, audio or PDFs that cells name, such as cat.jpg: several files, or a ZIP.",
    )
    encoding = SelectField("Encoding", choices=list(ENCODINGS.items()), default=next(iter(ENCODINGS)))
    name = StringField("Name", description="Left empty, the file's name.")
    max_assignments = IntegerField(
        "Max assignments",
        [InputRequired(), NumberRange(min=1)],
        default=_DEFAULTS.max_assignments,
        description="How many workers answer each HIT.",
    )
    time_allotted = IntegerField(
        "Time allotted",
        [InputRequired(), NumberRange(min=1)],
        default=_DEFAULTS.time_allotted // 60,
        description="From Accept to the deadline.",
    )
    time_unit = SelectField(
        "Unit",
        choices=[(1, "seconds"), (60, "minutes"), (3600, "hours"), (86_400, "days")],
        coerce=int,
        default=60,
    )
    environment = SelectField(
        "Environment",
        choices=[(environment.value, environment.title()) for environment in Environment],
        default=_DEFAULTS.environment.value,
        description="Development is seen only by managers, admins and testers.",
    )
    dynamic = BooleanField(
        "Dynamic Task Rendering",
        default=_DEFAULTS.dynamic,
        description="On: HITs are drawn from the campaign's current template, and the rule orders them. "
        "Off: the template is frozen when the task is run, and no rule applies.",
    )

    def validate_file(self, field: FileField) -> None:
        if field.data and self.is_pasted:
            raise ValidationError("Choose a file or paste rows, but not both.")
        if not field.data and not self.is_pasted:
            raise ValidationError("Choose a file, or paste rows.")

    def validate_pasted(self, field: TextAreaField) -> None:
        if len(field.data or "") > limits.MAX_PASTED_CHARACTERS:
            raise ValidationError(
                f"That is more than the limit of {limits.MAX_PASTED_CHARACTERS:,} characters. Use a file."
            )

    def validate_media(self, field: MultipleFileField) -> None:
        if len(field.data or ()) > MAX_LOOSE_FILES:
            raise ValidationError(self.too_many)

    @property
    def is_pasted(self) -> bool:
        return bool((self.pasted.data or "").strip())

    def rows(self) -> BinaryIO:
        if self.is_pasted:
            # A browser sends every line break as CRLF, those inside a cell too.
            return io.BytesIO((self.pasted.data or "").replace("\r\n", "\n").encode())
        stream: BinaryIO = self.file.data.stream
        return stream

    def attachments(self) -> list[Attachment]:
        return [Attachment.of_stream(one.filename, one.stream) for one in self.media.data or () if one]

    def settings(self) -> TaskSettings:
        return TaskSettings(
            name=(self.name.data or "").strip()
            or ("Pasted rows" if self.is_pasted else self.file.data.filename[-MAX_NAME:]),
            priority=Priority(self.priority.data),
            due_at=self.due_at.data,
            expires_at=self.expires_at.data,
            max_assignments=self.max_assignments.data or 0,
            time_allotted=(self.time_allotted.data or 0) * self.time_unit.data,
            environment=Environment(self.environment.data),
            dynamic=self.dynamic.data,
            attributes=attributes_from(self.attributes.pairs),
            reward=self.cents(),
        )
