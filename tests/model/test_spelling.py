import pytest

from ciwait.model.text import is_typo


@pytest.mark.parametrize("pair", ["wbe web", "Web web", "we web", "my_app my-app", "v1 v2"])
def test_one_slip_is_a_typo(pair):
    assert is_typo(*pair.split())


@pytest.mark.parametrize("pair", ["a b", "server worker", "shop-metrics shop-worker", "db db-ro"])
def test_another_word_is_not(pair):
    assert not is_typo(*pair.split())
