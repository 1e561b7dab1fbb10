"""What happens at import and in a new process."""

import ast
import subprocess
import sys
from pathlib import Path

import riata

FITS = """
import numpy as np, riata
from numba.core import event

rng = np.random.default_rng(0)
X = rng.normal(size=(40, 100))
with event.install_recorder("numba:compile") as compiles:
    for method in None, "lasso", "lad_lasso":
        riata.fit(X, X[:, 0] + rng.normal(size=40), method)
print(len(compiles.buffer))
"""
NEW_PLUGIN = """
import numpy as np, riata
from riata.engine.walk import walk

class Quartic(riata.Loss):
    name = "quartic"
    kernel = riata.loss_kernel(lambda y, e: ((e - y) ** 4 / 4, (e - y) ** 3, 3 * (e - y) ** 2))

X = np.random.default_rng(0).normal(size=(40, 5))
assert riata.path(X, X[:, 0], loss=Quartic()).sizes[-1] == 1
print(sum(walk.stats.cache_misses.values()))
"""


def output(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_a_second_process_compiles_nothing_and_a_new_plugin_only_itself():
    output(FITS)
    assert output(FITS) == "0"
    assert output(NEW_PLUGIN) == "0"


def test_the_core_imports_no_plugin():
    for file in Path(riata.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [getattr(node, "module", None) or "", *(a.name for a in node.names)]
                assert not any(name.startswith("riata_plugins") for name in names), file
    code = "import sys, riata.model.problem, riata.api; print('riata_plugins' in sys.modules)"
    assert output(code) == "False"


def test_fits_from_several_threads_do_not_wait_for_each_other():
    code = """
import faulthandler, numpy as np, riata
from concurrent.futures import ThreadPoolExecutor

X = np.random.default_rng(0).normal(size=(100, 5400))
fit = lambda _: riata.fit(X, X[:, 0] + X[:, 1] ** 3, threads=2, progress=False).coef
expected = fit(0)
faulthandler.dump_traceback_later(120, exit=True)
with ThreadPoolExecutor(4) as pool:
    print(all(expected.equals(each) for each in pool.map(fit, range(8))))
"""
    assert output(code) == "True"
