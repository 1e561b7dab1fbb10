"""The column scales that a penalty may see."""

from riata.errors import unknown

STANDARDIZATIONS = ("classical", "robust", "none")


def check_standardization(name: str) -> None:
    """Refuse an unknown column scale."""
    if name not in STANDARDIZATIONS:
        raise unknown("standardize", name, STANDARDIZATIONS)
