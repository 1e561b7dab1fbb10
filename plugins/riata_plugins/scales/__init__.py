"""Scales in the units of y, for components whose shape needs one. Any plugin may use these."""

from riata_plugins.scales.pilots import pilot_scale
from riata_plugins.scales.unfitted import residual_scale, response_scale

__all__ = ["pilot_scale", "residual_scale", "response_scale"]
