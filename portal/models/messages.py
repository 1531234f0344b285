"""Messages to workers."""

from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from portal.models.base import Base, BigId, now


class Message(Base):
    """One worker's copy. Those that are unread are counted in `User.unread_messages`."""

    __tablename__ = "message"
    __table_args__ = (sa.Index(None, "worker_id", "id"),)

    id: Mapped[int] = mapped_column(BigId, primary_key=True)
    worker_id: Mapped[int] = mapped_column(sa.ForeignKey("account.id"))
    # As the audit log names them. Only managers are shown it.
    sender: Mapped[str]
    subject: Mapped[str]
    text: Mapped[str]
    sent_at: Mapped[datetime] = mapped_column(default=now)
    read_at: Mapped[datetime | None]
