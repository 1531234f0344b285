"""The audit log's table."""

import enum
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from portal.models.base import Base, BigId, now, one_of


class Door(enum.StrEnum):
    PAGE = "page"
    COMMAND = "command"
    API = "api"
    # A job, or a program that calls the domain functions itself.
    PROGRAM = "program"


class Topic(enum.StrEnum):
    TASK = "task"
    CAMPAIGN = "campaign"
    RULE = "rule"
    PREFERENCES = "preferences"
    USER = "user"
    REVIEW = "review"
    BONUS = "bonus"
    HIT = "hit"
    QUALIFICATION = "qualification"


class AuditEntry(Base):
    """One thing that changed. It holds names as text, so it outlasts a renaming or a deletion."""

    __tablename__ = "audit_entry"
    __table_args__ = (
        sa.Index(None, "topic", "id"),
        sa.Index(None, "topic", "subject_id", "id"),
        sa.Index(None, "actor_key", "id"),
        sa.Index(None, "actor_key", "topic", "id"),
    )

    id: Mapped[int] = mapped_column(BigId, primary_key=True)
    at: Mapped[datetime] = mapped_column(default=now)
    # A user's name or, for a command, the operating system's name for whoever ran it.
    actor: Mapped[str]
    actor_key: Mapped[str]
    door: Mapped[Door] = mapped_column(one_of(Door))
    topic: Mapped[Topic] = mapped_column(one_of(Topic))
    subject_id: Mapped[int | None] = mapped_column(BigId)
    subject: Mapped[str]
    what: Mapped[str]
    old: Mapped[str | None]
    new: Mapped[str | None]
