import pytest

from ciwait.kube.pod_rows import unready_in_list, unready_in_watch
from ciwait.model.errors import ApiError


def table(*rows):
    cells = [{"cells": row.split()} for row in rows]
    return {"kind": "Table", "metadata": {"resourceVersion": "7"}, "rows": cells}


def test_a_list_keeps_only_the_pods_that_are_not_ready():
    page = table("a 2/2 Running", "b 1/2 Running", "c 0/1 Completed", "d 1/1 Init:0/1")
    assert [item["metadata"]["name"] for item in unready_in_list(page)["items"]] == ["b", "c", "d"]


@pytest.mark.parametrize(("row", "type_"), [("a 1/1 Running", "DELETED"), ("a 0/1 Error", "ADDED")])
def test_a_pod_that_is_ready_leaves_the_list(row, type_):
    metadata = {"name": "a", "resourceVersion": "7"}
    assert unready_in_watch("ADDED", table(row)) == (type_, {"metadata": metadata})


@pytest.mark.parametrize("page", [{"kind": "PodList", "items": []}, table("a 5m")])
def test_any_other_answer_is_refused(page):
    with pytest.raises(ApiError, match="table"):
        unready_in_list(page)
