"""The operations. Each is a function named as boto3's method is, and every module here is loaded.

Its keyword arguments are the request's members, in snake case, already checked against botocore's shape. A
member that it does not name is refused, so nothing can be accepted and ignored. Its reply has Mechanical
Turk's own names; there a datetime is sent as epoch seconds, and a member that is None is left out.
"""

from collections.abc import Callable
from typing import Any, TypeVar

Reply = dict[str, Any]
Operation = TypeVar("Operation", bound=Callable[..., Reply])

OPERATIONS: dict[str, Callable[..., Reply]] = {}


def operation(function: Operation) -> Operation:
    OPERATIONS[function.__name__] = function
    return function
