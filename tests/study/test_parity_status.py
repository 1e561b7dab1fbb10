from types import SimpleNamespace

import riata
from parity.harness import discover
from riata.registry import discovery as registry
from riata.study.parity import parity_status, suite
from tests.study.toys import Screen


def test_the_shipped_table_claims_only_cases_that_exist():
    functions = {case.function for case in discover()}
    for kind, components in suite().items():
        assert set(components) <= set(riata.names(kind))
        assert set().union(*components.values()) <= functions


def test_only_checked_parts_are_named():
    assert parity_status(riata.method("huber_lasso")).startswith("loss: hqreg::hqreg")
    assert parity_status(Screen()) == "no cases"


def test_a_plugins_cases_count_for_its_components(monkeypatch):
    plugin = SimpleNamespace(
        riata_methods=riata.hookimpl(lambda: [Screen()]),
        riata_parity_cases=riata.hookimpl(lambda: [SimpleNamespace(function="stats::lm")]),
    )
    plugins = registry.Registry()
    plugins.load("mine", lambda: plugin)
    monkeypatch.setattr(registry, "installed", lambda: plugins)
    assert parity_status(Screen()) == "method: stats::lm"
