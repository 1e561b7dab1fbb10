"""Telling gross errors from a long tail. Any plugin may use ``gross_errors``."""

from riata_plugins.screening.rows import GrossErrors, gross_errors

__all__ = ["GrossErrors", "gross_errors"]
