import pytest

from riata.registry import discovery as registry


@pytest.fixture
def own_registry():
    """The registry, which forgets what the test adds to it."""
    yield registry.installed()
    registry.installed.cache_clear()
