from dataclasses import field, replace

import pytest

from ciwait.model.immutable import immutable


@immutable
class Login:
    user: str
    password: str = field(default="", repr=False)
    seen: int = field(default=0, compare=False)


@immutable
class Account:
    user: str
    password: str = ""


def test_records_are_equal_by_their_type_and_compared_fields():
    assert {Login("a", "b", 1), Login("a", "b", 2)} == {Login("a", "b")}
    assert Login("a", "b") != replace(Login("a", "b"), password="c")
    assert Login("a", "b") != Account("a", "b")


def test_a_hidden_field_is_not_shown():
    assert repr(Login("a", "secret")) == "Login(user='a', seen=0)"


def test_the_first_record_is_built_like_any_later_one():
    @immutable
    class Basket:
        owner: str
        items: list[str] = field(default_factory=list)

    with pytest.raises(TypeError, match="owner"):
        Basket()
    first, second = Basket("a"), Basket(owner="a")
    assert first == second
    assert first.items == []
    assert first.items is not second.items
