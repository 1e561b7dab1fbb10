#!/bin/sh
# Sets up R and rpy2 in .renv (or $RENV), then runs the parity suite live.
# Arguments go to `python -m parity`; $PYTHON is the Python that has riata.
set -eu
cd "$(dirname "$0")/.."
python=${PYTHON:-python}
renv=${RENV:-$PWD/.renv}
from_conda="rpy2 r-base r-glmnet>=5 r-quantreg r-robusthd r-lars r-survival r-mass"
from_conda="$from_conda r-gglasso r-knockoff r-sandwich c-compiler cxx-compiler make"

conda=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo "Running R live needs micromamba, mamba or conda on the PATH. Install one of them," >&2
    echo "or install R and rpy2 yourself and run: python -m parity" >&2
    exit 1
}
if [ "$(cat "$renv/installed" 2>/dev/null)" != "$from_conda" ]; then
    if [ -d "$renv/conda-meta" ]; then action=install; else action=create; fi
    # shellcheck disable=SC2086
    "$conda" "$action" --yes --quiet --prefix "$renv" --override-channels --channel conda-forge \
        $from_conda
    echo "$from_conda" >"$renv/installed"
fi

# The rest of what the cases need comes from CRAN. `run` puts conda's compilers on the path.
# shellcheck disable=SC2046
env -u R_HOME "$conda" run --prefix "$renv" Rscript parity/install.R $("$python" -m parity --packages)

export R_HOME="$renv/lib/R" RPY2_PYTHON="$renv/bin/python"
"$python" -m pytest -q parity/test_faults.py parity/test_exports.py tests/r/test_check.py
exec "$python" -m parity "$@" --require glmnet quantreg
