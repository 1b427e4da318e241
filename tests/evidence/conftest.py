import pytest

from evidence.authority import Authority
from simulator import World, scoring


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path / "authority")


@pytest.fixture(scope="session")
def graded(tmp_path_factory):
    """`lab/m` is proved at 11, and `other/n` is pending. Branch it before changing it."""
    world = World(tmp_path_factory.mktemp("graded") / "world")
    world.seal()
    world.submit(scoring(11))
    world.grade()
    world.submit(scoring(5), "n", "other")
    return world
