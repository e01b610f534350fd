import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=300)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    from tests import tiny

    return tiny.save(tmp_path_factory.mktemp("model"))


@pytest.fixture(scope="session")
def masked_folder(tmp_path_factory):
    from tests import tiny_masked

    return tiny_masked.save(tmp_path_factory.mktemp("masked"))


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: left out of `make test`, and run by `make drills`")


def pytest_collection_modifyitems(items):
    """Ray's tests are the longest file, so they start first."""
    items.sort(key=lambda item: item.path.name != "test_on_ray.py")
