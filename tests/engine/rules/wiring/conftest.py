import pytest
import yaml


@pytest.fixture
def release(ciwait, cluster):
    """Apply objects, and start a run on their manifests."""

    def start(*objects, args=()):
        for obj in objects:
            cluster.apply(obj)
        return ciwait.start("-f", "-", *args, stdin=yaml.safe_dump_all(objects))

    return start
