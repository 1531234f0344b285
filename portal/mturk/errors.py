"""Refusals that scripts tell apart, by their TurkErrorCode or by a phrase of Mechanical Turk's."""

from portal.errors import Refused


class TurkError(Refused):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = f"AWS.MechanicalTurk.{code}"


def does_not_exist(kind: str, given: str) -> TurkError:
    return TurkError(f"{kind}DoesNotExist", f"{kind} {given[:200]} does not exist.")


def invalid(message: str) -> TurkError:
    return TurkError("InvalidParameterValue", message)


def not_supported(message: str) -> TurkError:
    return TurkError("NotSupported", message)
