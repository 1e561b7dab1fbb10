"""Opening a folder of results."""

from typing import Any

from riata.errors import InputError
from riata.study.comparison_results import Comparison
from riata.study.results import Results
from riata.study.store import Store
from riata.support.files import FileName
from riata.tables.predictors import as_predictors


def read(folder: FileName, X: Any = None) -> Results:
    """The study or comparison in a folder, finished or not. It needs neither data nor methods.

    Args:
        folder: The ``out`` of a run.
        X: A comparison's predictors, for correlations that the folder does not keep.

    Raises:
        InputError: If the folder is not one of results, is damaged, or is of a later version.

    Examples:
        >>> import tempfile
        >>> from riata.study import Scenario, Study
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     study = Study(cells=[Scenario(p=5)], methods=["lasso"], replicates=2)
        ...     _ = study.run(folder, jobs=1, progress=False)
        ...     read(folder).methods
        ['lasso', 'null model']
    """
    store = Store(folder)
    manifest = store.manifest()
    if manifest["kind"] == "study":
        return Results(manifest, store.read())
    if X is None:
        return Comparison(manifest, store.read())
    matrix, coding, _ = as_predictors(X)
    if list(map(str, coding.columns)) != list(map(str, manifest["columns"])):
        raise InputError(f"X does not have the columns of the comparison in {folder}.")
    return Comparison(manifest, store.read(), matrix, coding.columns)
