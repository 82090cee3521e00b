"""JSON in which a number keeps every digit, both ways."""

import json
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any, Self

from ._errors import invalid


class ExactFloat(float):
    """A number that a float cannot hold. It computes as the nearest one, and prints as it came."""

    _text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number._text = text
        return number

    def __repr__(self) -> str:
        return self._text

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (self._text,)


def loads(text: str | bytes) -> Any:
    """As `json.loads`, but `Decimal(str(number))` is always the number that was sent."""
    return json.loads(text, parse_float=_float, parse_int=_integer)


def dumps(value: object) -> str:
    """As `json.dumps`, but exact, and a refusal says where in `value` the fault is."""
    try:
        return _write(value, "")
    except RecursionError:
        raise invalid("A value holds itself, or is nested too deeply for JSON") from None


def _write(value: object, name: str) -> str:
    if isinstance(value, Mapping):
        members = (_member(key, each, name) for key, each in value.items())
        return f"{{{','.join(members)}}}"
    if isinstance(value, list | tuple):
        items = (_write(each, f"{name}[{index}]") for index, each in enumerate(value))
        return f"[{','.join(items)}]"
    if isinstance(value, ExactFloat) or (isinstance(value, Decimal) and value.is_finite()):
        return str(value)
    try:
        return json.dumps(value, allow_nan=False)
    except TypeError:
        raise invalid(f"{name} has the type {type(value).__name__}, which JSON lacks") from None
    except ValueError as error:
        raise invalid(f"{name} is a number that JSON cannot hold: {error}") from None


def _member(key: object, value: object, parent: str) -> str:
    if not isinstance(key, str):
        raise invalid(f"{parent} has the key {key!r}, which is not a string")
    return f"{json.dumps(key)}:{_write(value, f'{parent}[{key!r}]' if parent else key)}"


def _float(text: str) -> float:
    nearest = float(text)
    # Decimal refuses an exponent of more than 18 digits.
    with suppress(ArithmeticError):
        if repr(nearest) == text or Decimal(repr(nearest)) == Decimal(text):
            return nearest
    return ExactFloat(text)


def _integer(text: str) -> float:
    try:
        return int(text)
    except ValueError:
        # Python refuses thousands of digits, and one such field must not make an event unreadable.
        return ExactFloat(text)
