"""From a request's target and body to an operation's function, and from its reply to JSON."""

import functools
import inspect
import json
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from importlib import import_module
from typing import Any

from portal.mturk import operations, shapes
from portal.mturk.errors import TurkError, not_supported
from portal.mturk.operations import OPERATIONS, Reply


@dataclass(frozen=True)
class Served:
    function: Callable[..., Reply]
    # The members that the function names, each with its parameter.
    parameters: dict[str, inspect.Parameter]


@functools.cache
def served() -> dict[str, Served]:
    """The operations that work, by Mechanical Turk's names."""
    from botocore import xform_name

    for module in pkgutil.iter_modules(operations.__path__, f"{operations.__name__}."):
        import_module(module.name)
    names = {xform_name(name): name for name in shapes.service().operation_names}
    found = {}
    for method, function in OPERATIONS.items():
        shape: Any = shapes.service().operation_model(names[method]).input_shape
        members = {xform_name(member): member for member in shape.members}
        parameters = inspect.signature(function).parameters
        named = {member: parameters[name] for name, member in members.items() if name in parameters}
        found[names[method]] = Served(function, named)
    return found


def call(target: str, body: bytes) -> str:
    name = _operation_in(target)
    operation = served()[name]
    members = shapes.members(name, body)
    if unhonoured := [member for member in members if member not in operation.parameters]:
        raise not_supported(f"Hitline does not support {' or '.join(unhonoured)} in {name}.")
    for member, parameter in operation.parameters.items():
        if parameter.default is parameter.empty and member not in members:
            raise shapes.missing(member)
    arguments = {operation.parameters[member].name: value for member, value in members.items()}
    return json.dumps(_plain(operation.function(**arguments)))


def _operation_in(target: str) -> str:
    prefix, _, name = target.partition(".")
    service = shapes.service()
    if prefix != service.metadata["targetPrefix"] or name not in service.operation_names:
        message = f"X-Amz-Target names no operation of the Requester API: {shapes.quoted(target)}."
        raise TurkError("UnknownOperation", message)
    if name not in served():
        raise not_supported(f"Hitline does not support the operation {name}.")
    return name


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(one) for name, one in value.items() if one is not None}
    if isinstance(value, list | tuple):
        return [_plain(one) for one in value]
    return value.timestamp() if isinstance(value, datetime) else value
