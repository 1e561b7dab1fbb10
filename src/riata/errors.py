"""The errors riata raises on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches


class RiataError(Exception):
    """Base class. The message is written for the user and needs no traceback."""


class InputError(RiataError, ValueError):
    """The data or an argument cannot be used."""


class TableError(InputError):
    """A fault whose remedy differs between Python and the command line."""

    def __init__(self, cause: str, python: str, command: str) -> None:
        super().__init__(cause, python, command)
        self.cause = cause
        self.for_command_line = f"{cause} {command}"

    def __str__(self) -> str:
        return " ".join(self.args[:2])


class MissingCellsError(TableError):
    """Some cells have no value."""

    def __init__(
        self,
        cause: str,
        python: str = "Fill them in, or leave those rows out.",
        command: str = "Add --drop-missing to leave those rows out.",
    ) -> None:
        super().__init__(cause, python, command)

    def with_remedies(self) -> "MissingCellsError":
        """The error of a call that takes ``missing``."""
        return MissingCellsError(
            self.cause,
            'Pass missing="impute" to fill in the predictors, or missing="drop" to leave the rows '
            "out.",
            "Add --impute to fill in the predictors, or --drop-missing to leave the rows out.",
        )


class PluginError(RiataError):
    """A plugin is broken, or clashes with another."""


class ConvergenceError(RiataError, ArithmeticError):
    """A solution missed its optimality condition."""


def unknown(what: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among the known ones, with the nearest matches.

    >>> print(unknown("loss", "hubr", ["huber", "squared"]))
    Unknown loss 'hubr'. Did you mean huber?
    """
    choices = sorted(known)
    nearest = get_close_matches(str(name), choices, n=3, cutoff=0.5)
    if nearest:
        return InputError(f"Unknown {what} {name!r}. Did you mean {', '.join(nearest)}?")
    options = f"Choose from: {', '.join(choices)}" if choices else "There are none to choose from"
    return InputError(f"Unknown {what} {name!r}. {options}.")
