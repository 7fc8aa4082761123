"""The table that `kubectl get pods` prints: the cheapest way to learn which pods are not ready.

No selector picks those, and a row is far smaller than its pod.
"""

from ciwait.model.errors import ApiError
from ciwait.model.shapes import Json, as_maps, as_text, dig


def unready_in_list(page: Json) -> Json:
    """As a list of objects that have only a name."""
    items = [{"metadata": {"name": name}} for name, is_ready in _rows(page) if not is_ready]
    return {"metadata": page.get("metadata"), "items": items}


def unready_in_watch(type_: str, table: Json) -> tuple[str, Json]:
    """A pod that becomes ready leaves that list."""
    metadata = {"resourceVersion": dig(table, "metadata", "resourceVersion")}
    if type_ == "BOOKMARK" or not (rows := _rows(table)):
        return "BOOKMARK", {"metadata": metadata}
    name, is_ready = rows[0]
    return "DELETED" if is_ready else type_, {"metadata": metadata | {"name": name}}


def _rows(table: Json) -> list[tuple[str, bool]]:
    if table.get("kind") != "Table":
        raise ApiError(406, "the answer is not a table")
    return [_name_and_readiness(row.get("cells")) for row in as_maps(table.get("rows"))]


def _name_and_readiness(cells: object) -> tuple[str, bool]:
    match cells:
        case [str(name), containers, status, *_]:
            up, _, wanted = as_text(containers).partition("/")
            return name, up == wanted and status == "Running"
    raise ApiError(406, "the table is not one of pods")
