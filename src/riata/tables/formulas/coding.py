"""The right side of a formula as a matrix, for the fit and again for each prediction."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from formulaic import ModelSpec, SimpleFormula
from formulaic.parser.types import Factor, Term

from riata.arrays import Floats, Mask, Matrix
from riata.errors import InputError
from riata.support.checks import check_cells, places
from riata.tables import faults
from riata.tables.coding import check_block
from riata.tables.formulas.evaluation import OPTIONS, Types, explained, model_matrix
from riata.tables.formulas.expressions import Expression, code_in, expanded_in, names_in
from riata.tables.frames import as_numbers, as_pandas, level_codes, pick

INTERCEPT = "1"


@dataclass(frozen=True)
class FormulaCoding:
    """The coding of a formula's right side. Categories get R's treatment contrasts."""

    names: Sequence[str]
    types: Types
    columns: Sequence[str]
    sources: Sequence[str]
    #: The columns that go into the matrix as they are, and that ``spec`` knows nothing of.
    plain: Sequence[str]
    #: formulaic's terms, with what their transforms have learnt.
    spec: Any
    #: The terms in which a row's value depends on the other rows, such as ``I(x - x.mean())``.
    pooled: Sequence[str] = ()

    @property
    def levels(self) -> dict[str, list[str]]:
        return self.types.levels

    @property
    def declared(self) -> dict[str, list[Any]]:
        return self.types.declared

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {column: j for j, column in enumerate(self.columns)}

    def _parts(self, needed: Mask | None) -> tuple[list[str], list[Any], list[str]]:
        """The plain columns and the terms that are needed, and all the names that they read."""
        sources = set(self.sources if needed is None else np.array(self.sources, object)[needed])
        plain = [name for name in self.plain if name in sources]
        sources.discard(INTERCEPT)  # a plain column may have that name
        terms = [term for term in self.spec.formula if str(term) in sources]
        read = names_in(terms).union(plain)
        return plain, terms, [name for name in self.names if name in read]

    def inputs(self, needed: Mask) -> Sequence[Hashable]:
        return self._parts(needed)[2]

    def matrix(self, X: Any, needed: Mask | None = None, gaps: bool = False) -> Matrix:
        plain, terms, names = self._parts(needed)
        frame = pick(as_pandas(X), names).set_axis(names, axis=1)
        if not gaps:
            faults.check_complete(frame)
        matrix = self._with_plain(frame, plain, gaps)
        for group, missing, unfitted in self._groups(terms, frame):
            spec = self._structured.subset(group)
            columns = np.array([self._positions[label] for label in spec.column_names], np.intp)
            matrix[np.ix_(missing, columns)] = np.nan
            if (rows := ~missing & ~unfitted).any():
                read = names_in(group)
                part = frame.loc[rows, [name for name in names if name in read]]
                matrix[np.ix_(rows, columns)] = self._evaluated(spec, part)
        return matrix

    def assembled(self, frame: pd.DataFrame, coded: Any) -> Matrix:
        """The matrix of complete rows, whose terms formulaic has already coded."""
        matrix = self._with_plain(frame, self.plain, gaps=False)
        block, labels = _checked(coded, self.spec, frame), self.spec.column_names
        kept = [j for term, js in self.spec.term_indices.items() if term != INTERCEPT for j in js]
        matrix[:, [self._positions[labels[j]] for j in kept]] = block[:, kept]
        return matrix

    def _with_plain(self, frame: pd.DataFrame, plain: Sequence[str], gaps: bool) -> Matrix:
        """A matrix with these plain columns in place, and zeros in the others."""
        numbers = as_numbers(pick(frame, plain))
        check_block(numbers, frame.index, plain, gaps)
        matrix = np.zeros((len(frame), len(self.columns)), order="F")
        matrix[:, [self._positions[name] for name in plain]] = numbers
        return matrix

    def _groups(self, terms: list[Any], frame: pd.DataFrame) -> list[tuple[list[Any], Mask, Mask]]:
        """Terms that can be evaluated on the same rows, and the two kinds of row where they cannot.

        These are rows with a missing cell, and rows with a level that has no indicator.
        """
        read = [name for name in names_in(terms) if name in frame]
        missing = {name: frame[name].isna().to_numpy() for name in read}
        unfitted = {
            name: level_codes(frame[name], self.levels[name], self.declared.get(name, ())) < 0
            for name in self.levels.keys() & read
        }
        groups = defaultdict(list)
        for term in terms:
            gappy = frozenset(name for name in names_in([term]) if np.any(missing.get(name)))
            novel = frozenset(name for name in expanded_in(term) if np.any(unfitted.get(name)))
            groups[gappy, novel].append(term)

        def in_any(masks: dict[str, Mask], names: frozenset[str]) -> Mask:
            return np.any([np.zeros(len(frame), bool), *(masks[name] for name in names)], axis=0)

        return [(g, in_any(missing, a), in_any(unfitted, b)) for (a, b), g in groups.items()]

    def _evaluated(self, spec: Any, part: pd.DataFrame) -> Floats:
        for term in set(map(str, spec.formula)).intersection(self.pooled):
            raise InputError(
                f"In the term {term}, a row's value depends on the other rows, so new rows cannot "
                "be coded as the fitted ones were. Use center() or scale(), or make it a column."
            )
        return _checked(model_matrix(spec, self.types.typed(part)), spec, part)

    @cached_property
    def _structured(self) -> Any:
        """The spec with each term's columns, which a loaded one finds by coding no rows."""
        if self.spec.structure is not None:
            return self.spec
        read = names_in(self.spec.formula)
        empty = pd.DataFrame(columns=[name for name in self.names if name in read], dtype=float)
        return model_matrix(self.spec, self.types.typed(empty)).model_spec

    def to_json(self) -> dict[str, Any]:
        _check_storable(code_in(self.spec.formula), self.pooled)
        return {
            "kind": "formula",
            "names": self.names,
            **asdict(self.types),
            "terms": [
                [[factor.expr, factor.eval_method.value] for factor in term.factors]
                for term in self.spec.formula
            ],
            "columns": self.columns,
            "sources": self.sources,
            "plain": self.plain,
            "transforms": self.spec.transform_state,
            "categories": {
                factor: state["categories"]
                for factor, (_, state) in self.spec.encoder_state.items()
                if "categories" in state
            },
        }

    @classmethod
    def from_json(
        cls, terms: list[Any], transforms: dict[str, Any], categories: dict[str, Any], **fields: Any
    ) -> Self:
        side = SimpleFormula(
            [Term([Factor(text, eval_method=method) for text, method in term]) for term in terms]
        )
        with explained():
            _check_storable(code_in(side))
        encoders = {k: (Factor.Kind.CATEGORICAL, {"categories": v}) for k, v in categories.items()}
        state = _restored(transforms)
        spec = ModelSpec(side, transform_state=state, encoder_state=encoders, **OPTIONS)
        types = Types(fields.pop("levels"), fields.pop("declared"), fields.pop("ordered"))
        return cls(**fields, types=types, spec=spec)


def _checked(coded: Any, spec: Any, frame: pd.DataFrame) -> Floats:
    """formulaic's matrix of complete rows, in which a NaN is a transform's and no missing cell."""
    block = np.asarray(coded, dtype=float)
    if (undefined := np.isnan(block)).any():
        raise InputError(
            f"The formula gives NaN in {places('column', undefined.any(0), spec.column_names)}, "
            f"at {places('row', undefined.any(1), frame.index)}."
        )
    check_cells(block, frame.index, spec.column_names)
    return block


def _check_storable(code: list[str], pooled: Sequence[str] = ()) -> None:
    for text in [*(text for text in code if not Expression(text).plain), *pooled]:
        raise InputError(
            f"A saved model cannot hold the term {text}: only arithmetic, elementwise functions "
            "and the transforms of formulas are stored. Make it a column instead."
        )


def _restored(state: Any) -> Any:
    """A transform's state with the number keys and the matrices that JSON lacks."""
    if isinstance(state, dict):
        return {int(k) if k.isdigit() else k: _restored(v) for k, v in state.items()}
    is_matrix = isinstance(state, list) and any(isinstance(row, list) for row in state)
    return np.array(state) if is_matrix else state
