import types

import pytest

import riata
from riata.registry.discovery import Registry, installed


class Mine(riata.Weighting):
    name = "mine"


def plugin(hook="riata_weightings", components=(Mine,)):
    module = types.ModuleType("plugin")
    setattr(module, hook, riata.hookimpl(lambda: list(components)))
    return lambda: module


def test_two_claims_to_a_name_are_an_error_naming_both():
    registry = Registry()
    registry.load("alpha", plugin())
    registry.load("beta", plugin())
    with pytest.raises(riata.PluginError, match="'mine' is claimed by alpha and beta"):
        registry.entry("weighting", "mine")


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        (lambda: __import__("no_such_module"), "no_such_module"),
        (plugin("riata_weighting"), "unknown hook"),
        (plugin("riata_losses"), "not a riata loss"),
    ],
)
def test_a_broken_plugin_is_named_and_spares_the_others(broken, cause):
    registry = Registry()
    with pytest.warns(UserWarning, match=f"Plugin broken failed to load.*{cause}"):
        registry.load("broken", broken)
    registry.load("sound", plugin())
    assert registry.entry("weighting", "mine").plugin == "sound"
    with pytest.raises(riata.InputError, match="Plugin broken failed to load"):
        registry.entry("loss", "theirs")


def test_an_unknown_name_gets_the_nearest():
    with pytest.raises(riata.InputError, match=r"Unknown loss 'hubber'\. Did you mean huber"):
        riata.loss("hubber")


def test_registering_cannot_shadow_an_installed_plugin():
    with pytest.raises(
        riata.PluginError, match=r"riata_plugins\.losses\.huber and riata\.register"
    ):
        riata.register(riata.loss("huber", delta=2))


def test_built_ins_come_through_entry_points_and_all_load():
    assert installed().failures == {}
    assert installed().versions["riata_plugins.losses.huber"] == f"riata {riata.__version__}"
