"""Penalties that select whole groups of columns, such as a factor's levels or a spline's basis.

All but the sparse-group lasso are a plain penalty of the group's norm, at the level
λ·w·√(size of the group). Under standardisation that norm is the standard deviation of the group's
part of η, and the size is its rank, so the fit does not depend on how the group is coded.
"""

import math

import riata
from riata.arrays import Floats
from riata_plugins.penalties.concave import MCP, SCAD
from riata_plugins.penalties.elastic_net import ElasticNet, Lasso


class GroupLasso(Lasso):
    """λ·Σ √(size of g)·‖β_g‖₂ (Yuan and Lin 2006)."""

    name = "group_lasso"
    acts_on = "groups"


class GroupElasticNet(ElasticNet):
    """λ·Σ √(size of g)·[alpha·‖β_g‖₂ + (1 − alpha)·‖β_g‖₂²/2]."""

    name = "group_elastic_net"
    acts_on = "groups"


class GroupMCP(MCP):
    """The minimax concave penalty of each group's norm (Breheny and Huang 2015)."""

    name = "group_mcp"
    acts_on = "groups"


class GroupSCAD(SCAD):
    """SCAD of each group's norm (Wang, Chen and Li 2007)."""

    name = "group_scad"
    acts_on = "groups"


@riata.proximal_penalty_kernel
def sparse_group(coef: Floats, level: float, step: float, alpha: float) -> float:
    single, whole = alpha * level, (1 - alpha) * level * math.sqrt(len(coef))
    total = squares = 0.0
    for j in range(len(coef)):
        size = max(abs(coef[j]) - step * single, 0.0)
        coef[j], total, squares = math.copysign(size, coef[j]), total + size, squares + size**2
    norm = math.sqrt(squares)
    kept = 1 - step * whole / norm if norm > step * whole else 0.0
    for j in range(len(coef)):
        coef[j] *= kept
    return kept * (single * total + whole * norm)


class SparseGroupLasso(riata.Penalty):
    """λ·Σ [alpha·‖β_g‖₁ + (1 − alpha)·√(size of g)·‖β_g‖₂] (Simon et al. 2013).

    It also selects within groups, so columns are standardised one by one, and their coding matters.
    """

    name = "sparse_group_lasso"
    kernel = sparse_group
    acts_on = "groups"
    sign_invariant = True
    alpha: float = 0.5

    def __post_init__(self) -> None:
        self.require(0 <= self.alpha <= 1, "alpha", "from 0 to 1")


@riata.hookimpl
def riata_penalties() -> list[riata.Penalty]:
    return [GroupLasso(), GroupElasticNet(), SparseGroupLasso(), GroupMCP(), GroupSCAD()]
