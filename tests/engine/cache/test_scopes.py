"""A wait's cost follows its own objects, not its neighbours."""

import pytest

from ciwait.cache.scopes import Scopes
from ciwait.expr.selectors import parse_selector
from ciwait.model.kinds import DEPLOYMENT, EVENT, POD, SECRET, Query
from tests.support.manifests import config_map


def feeds(queries, scopes=None):
    return set((scopes or Scopes()).choose(queries).values())


def test_selectors_share_a_feed_that_leaves_the_neighbours_out():
    [scope] = feeds([Query(POD, "shop", labels=f"app={app},release=r") for app in "abcde"])
    assert scope.query.labels == "app in (a,b,c,d,e),release in (r)"


def test_every_selector_is_covered_by_a_feed_with_a_short_url():
    queries = [Query(POD, "shop", labels=f"app=service-{number}") for number in range(2000)]
    chosen = Scopes().choose(queries)
    assert len(set(chosen.values())) < 12
    for query, scope in chosen.items():
        assert len(scope.query.labels) < 3200
        assert parse_selector(scope.query.labels).matches(dict([query.labels.split("=")]))


@pytest.mark.parametrize(("namespaces", "count"), [(9, 9), (100, 1)])
def test_the_whole_cluster_is_tried_only_for_many_namespaces(namespaces, count):
    chosen = feeds([Query(POD, f"n{number}", labels="app=web") for number in range(namespaces)])
    assert len(chosen) == count
    assert all(scope.query.namespace or scope.most for scope in chosen)


def test_a_feed_that_was_too_large_is_tried_again_once_it_would_pay():
    scopes, wide = Scopes(), Query(DEPLOYMENT, "shop")
    scopes.found_too_large(wide, 300)
    named = [wide._replace(name=f"app-{number}") for number in range(30)]
    assert len(feeds(named[:5], scopes)) == 5
    assert [scope.query for scope in feeds(named[5:], scopes)] == [wide]


def test_a_busy_namespaces_events_are_read_by_object():
    scopes, wide = Scopes(), Query(EVENT, "shop", fields="reason!=Pulled")
    assert [scope.query for scope in feeds([wide._replace(about="a")], scopes)] == [wide]
    scopes.found_too_large(wide, 9000)
    [scope] = feeds([wide._replace(about="a")], scopes)
    assert scope.query.fields == "reason!=Pulled,involvedObject.uid=a"


def test_the_content_of_secrets_is_read_only_by_name():
    named = [Query(SECRET, "shop", f"key-{number}", whole=True) for number in range(50)]
    assert {scope.query for scope in feeds(named)} == set(named)


@pytest.mark.parametrize(("neighbours", "by_name"), [(3, 0), (100, 5)])
def test_a_run_falls_back_on_names_among_many_neighbours(ciwait, site, neighbours, by_name):
    for number in range(5 + neighbours):
        site.create(config_map(f"c{number}"))
    run = ciwait(*(f"cm/c{number}" for number in range(5))).finish(0)
    assert sum(bool(made.read.query.name) for made in run.reads) == by_name
