#!/usr/bin/env bash
# Installs riata and the example plugin in a clean environment outside the checkout, and uses them:
# first with the installed packages read-only, then as usual.
# Usage: .ci/clean-install.sh [REQUIREMENT]   (default: a wheel built from this checkout)
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH NUMBA_CACHE_DIR

"${PYTHON:-python3}" -m venv env
PATH=$work/env/bin:$PATH
[ $# -gt 0 ] || pip wheel --quiet --no-deps --wheel-dir dist "$checkout"
cp -r "$checkout/plugins/riata-pseudo-huber" example
pip install --quiet --no-compile "${1:-$(echo dist/*.whl)}" ./example pytest
export XDG_CACHE_HOME=$work/cache

python - <<'PY'
import numpy as np

table = np.random.default_rng(0).normal(size=(80, 4))
table[:, 3] += 5 * table[:, 0]
np.savetxt("table.csv", table, delimiter=",", header="a,b,c,y", comments="")
PY

# Root writes anywhere, unless it gives up that right.
limited=(env)
[ "$(id -u)" != 0 ] || limited=(setpriv --bounding-set=-dac_override --inh-caps=-dac_override)

use() {
    "$@" riata demo
    for method in default pseudo_huber_lasso; do
        "$@" riata fit table.csv --target y --method $method --json |
            python -c 'import json, sys; assert abs(json.load(sys.stdin)["coef"]["a"] - 5) < 0.5'
    done
    "$@" pytest --quiet example/tests
}

echo "== Read-only"
chmod -R a-w env
package=$(python -c 'import riata; print(riata.__path__[0])')
if "${limited[@]}" touch "$package/probe" 2>/dev/null; then
    echo "$package is still writable." >&2
    exit 1
fi
use "${limited[@]}"

echo "== Writable"
chmod -R u+w env
use env

echo "== Four outside plugins"
cp -r "$checkout/plugins/riata-four-examples" four
pip install --quiet ./four cvxpy
pytest --quiet four/tests
echo "== Passed"
