"""Ids in Mechanical Turk's shape, for a frame's address, the results file and the Requester API.

They begin with a letter so that neither pandas nor a spreadsheet takes one for a number, and most have
Mechanical Turk's 30 characters, which scripts look for in error messages.
"""

import enum
import re

from portal.models import MAX_ID


class Id(enum.StrEnum):
    """Each kind, by its first letter. An assignment's id is the `assignmentId` that its worker was given."""

    HIT = "H"
    HIT_TYPE = "T"
    LAYOUT = "L"
    QUALIFICATION = "Q"
    WORKER = "A"

    def of(self, number: int) -> str:
        return f"{self}{number}" if self is Id.WORKER else f"{self}{number:029d}"

    def number_in(self, text: str) -> int | None:
        """None if it is no id of this kind. The plain number, as the pages show it, is taken too."""
        return plain_number(text.removeprefix(self))


def plain_number(text: str) -> int | None:
    return int(text) if re.fullmatch("[0-9]{1,64}", text) and 0 < int(text) <= MAX_ID else None


def assignment_id(token: str | None, number: int) -> str:
    """An answer that was written in bulk, as the demo's are, never had a token."""
    return token or str(number)
