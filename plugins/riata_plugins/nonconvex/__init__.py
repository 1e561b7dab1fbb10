"""Bases for losses with local minima, which differ in where they start. Any plugin may use them."""

from riata_plugins.nonconvex.from_huber import FromHuber
from riata_plugins.nonconvex.from_pilot import FromPilot
from riata_plugins.nonconvex.searched import Searched

__all__ = ["FromHuber", "FromPilot", "Searched"]
