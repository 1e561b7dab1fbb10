"""A user's own Huber loss against the built-in one. It may take at most three times as long."""

from collections.abc import Iterator
from functools import partial

import riata
from parity.benchmarks.harness import Options, seconds
from parity.benchmarks.inputs import SHAPES, regression
from parity.benchmarks.tables import Row


@riata.loss_kernel
def textbook_huber(y, eta, delta):
    error = eta - y
    if abs(error) <= delta:
        return error**2 / 2, error, 1.0
    return delta * (abs(error) - delta / 2), delta if error > 0 else -delta, 0.0


class OwnHuber(riata.Loss):
    name = "own_huber"
    kernel = textbook_huber
    delta: float = 1.345


def run(options: Options) -> Iterator[Row]:
    work = "A user's Huber path"
    for shape in options.shapes(work, SHAPES):
        path = partial(riata.path, *regression(*shape))
        built_in = seconds(partial(path, loss=riata.loss("huber", delta=1.345)))
        own = seconds(partial(path, loss=OwnHuber()))
        yield Row(work, shape, "built-in loss", built_in, own, target=1 / 3)
