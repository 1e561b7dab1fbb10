"""Counting how often intervals cover."""

import numpy as np

import riata


class Tally:
    """Coverage, false alarms and widths over the samples of one cell."""

    def __init__(self):
        self.samples, self.refused = 0, 0
        self.signals, self.selected, self.nulls, self.widths = [], [], [], []

    def add(self, truth, bounds, selected_truth, selected_bounds):
        """One sample's intervals for columns named in advance, and for those selected."""
        covered = _covers(bounds, truth)
        self.samples += 1
        self.signals += covered[truth != 0].tolist()
        self.nulls += (~covered[truth == 0]).tolist()
        self.selected += _covers(selected_bounds, selected_truth).tolist()
        self.widths += (bounds[1] - bounds[0])[truth != 0].tolist()

    def merge(self, other):
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)

    @property
    def count(self):
        return f"{self.samples}, and {self.refused} refused" if self.refused else self.samples

    @property
    def width(self):
        """The median over the signals."""
        return float(np.median(self.widths))

    def shares(self):
        """Coverage of signals and of selected columns, and null columns with p below 0.05."""
        counted = self.signals, self.selected, self.nulls
        return [f"{np.mean(each):.3f}" if each else "" for each in counted]


def _covers(bounds, truth):
    return (bounds[0] <= truth) & (truth <= bounds[1])


def add_fit(tally, fit, truth, columns, **options):
    """Add riata's intervals. A refusal counts as no sample."""
    try:
        named, selected = (fit.infer(columns=c, **options) for c in (columns, "selected"))
    except riata.InputError:
        tally.refused += 1
        return
    bounds = [table[["lower", "upper"]].to_numpy().T for table in (named, selected)]
    tally.add(truth[columns], bounds[0], truth[fit.selected], bounds[1])


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_head(*titles):
    print_row(*titles)
    print("|" + "---|" * len(titles))
