"""What the registry holds: named, immutable bundles of parameters."""

import dataclasses
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np

from riata.errors import InputError, unknown
from riata.support.checks import require_whole

#: The most λs, repeats or random draws that a parameter may ask for.
MOST_COUNT = 100_000


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Named:
    """A frozen dataclass with a kind and a name."""

    kind: ClassVar[str] = ""
    name: ClassVar[str] = ""
    _parameter_names: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        _restore_sentinels(cls)
        dataclasses.dataclass(frozen=True, kw_only=True, repr=False, eq=False)(cls)
        fields = dataclasses.fields(cls)  # type: ignore[arg-type]
        cls._parameter_names = tuple(field.name for field in fields)

    @property
    def parameters(self) -> dict[str, Any]:
        """The parameters by name."""
        return {name: getattr(self, name) for name in self._parameter_names}

    def replace(self, **parameters: Any) -> Self:
        """A copy with some parameters changed."""
        current = self.parameters
        for name in parameters.keys() - current.keys():
            raise unknown(f"parameter of the {self.kind} {self.name}:", name, current)
        return type(self)(**current | parameters)

    def require(self, holds: object, parameter: str, expected: str) -> None:
        """Refuse a parameter's value unless the condition holds."""
        if not holds:
            raise InputError(
                f"{parameter} of the {self.kind} {self.name} must be {expected}, "
                f"not {getattr(self, parameter)!r}."
            )

    def require_count(self, parameter: str, least: int = 1, most: int | None = MOST_COUNT) -> None:
        """Refuse a parameter that is not a whole number within some limits."""
        name = f"{parameter} of the {self.kind} {self.name}"
        require_whole(name, getattr(self, parameter), least, most)

    def __eq__(self, other: Any) -> bool:
        return type(self) is type(other) and all(
            _same(getattr(self, name), getattr(other, name)) for name in self._parameter_names
        )

    def __hash__(self) -> int:
        numbers = (value for value in vars(self).values() if isinstance(value, int | float))
        return hash((self.kind, self.name, *numbers))

    def __repr__(self) -> str:
        given = "".join(f", {k}={v!r}" for k, v in self.parameters.items() if v is not None)
        return f"{self.kind}({self.name!r}{given})"


def _restore_sentinels(cls: type) -> None:
    """Pickling a notebook's class copies ``MISSING``, which ``dataclasses`` knows by identity."""
    for base in cls.__mro__:
        for field in vars(base).get("__dataclass_fields__", {}).values():
            for name in ("default", "default_factory"):
                if type(getattr(field, name)) is type(dataclasses.MISSING):
                    setattr(field, name, dataclasses.MISSING)


def _same(a: Any, b: Any) -> bool:
    return a is b or (a == b if type(a) is type(b) is float else np.array_equal(a, b))
