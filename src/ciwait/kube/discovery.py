"""Which kinds a cluster serves, and whether one of them can have a status."""

from collections.abc import Iterator

from ciwait.kube.client import JSON, Client
from ciwait.kube.reader import Reader
from ciwait.kube.updates import Loaded
from ciwait.model.errors import ApiError, Unreachable
from ciwait.model.immutable import immutable
from ciwait.model.kinds import Kind
from ciwait.model.shapes import Json, as_maps, as_text, dig
from ciwait.rules.wait.kind_names import Catalog, status_schema_in

_AGGREGATED = ",".join(
    f"{JSON};g=apidiscovery.k8s.io;v={version};as=APIGroupDiscoveryList"
    for version in ("v2", "v2beta1")
)


@immutable
class KindsRead:
    def run(self, reader: Reader) -> None:
        began = reader.client.now()
        reader.post(Loaded(reader.persist(lambda: _catalog(reader)), began))


@immutable
class StatusSchemaRead:
    kind: Kind

    def run(self, reader: Reader) -> None:
        began, path = reader.client.now(), f"/openapi/v3/apis/{self.kind.api_version}"
        try:
            document = reader.persist(lambda: reader.client.json(path))
        except ApiError as error:
            if error.status != 404:
                raise
            document = reader.persist(lambda: _older_schemas(reader.client))
        reader.post(Loaded(status_schema_in(document, self.kind), began))


def _older_schemas(client: Client) -> Json:
    """Servers before 1.24 have only OpenAPI v2, which is one large document."""
    try:
        client.body("/openapi/v3")
    except ApiError as error:
        if error.status != 404:
            raise
        return client.json("/openapi/v2")
    return {}  # a new kind is published a moment after it is served


def _catalog(reader: Reader) -> Catalog:
    kinds: list[Kind] = []
    broken: set[str] = set()
    starting = reader.client.is_ready() is False
    for root in ("/api", "/apis"):
        with reader.client.expecting(exists=True):
            document = reader.client.json(root, accept=f"{_AGGREGATED},{JSON}")
        aggregated = document.get("kind") == "APIGroupDiscoveryList"
        versions = _aggregated(document) if aggregated else _one_by_one(document, reader.client)
        for group, served in versions:
            reader.progressed()
            if served is None:
                broken.add(group)
            else:
                kinds += served
    if not kinds:
        raise Unreachable("the server lists no kinds of object")
    return Catalog(tuple(kinds), frozenset(broken), starting)


def _aggregated(document: Json) -> Iterator[tuple[str, list[Kind] | None]]:
    for entry in as_maps(document.get("items")):
        group = as_text(dig(entry, "metadata", "name"))
        for version in as_maps(entry.get("versions")):
            if version.get("freshness") == "Stale":
                yield group, None
            kinds = [
                Kind(
                    as_text(dig(resource, "responseKind", "kind")),
                    group,
                    as_text(version.get("version")),
                    as_text(resource.get("resource")),
                    resource.get("scope") == "Namespaced",
                    _aliases(resource, "singularResource"),
                    any(
                        subresource.get("subresource") == "status"
                        for subresource in as_maps(resource.get("subresources"))
                    ),
                )
                for resource in as_maps(version.get("resources"))
            ]
            yield group, kinds


def _one_by_one(document: Json, client: Client) -> Iterator[tuple[str, list[Kind] | None]]:
    """Servers before 1.27, and some proxies."""
    served = [("", "v1")] if "versions" in document else []
    for entry in as_maps(document.get("groups")):
        versions = [entry.get("preferredVersion"), *as_maps(entry.get("versions"))]
        names = dict.fromkeys(as_text(dig(version, "version")) for version in versions)
        served += [(as_text(entry.get("name")), name) for name in names if name]
    for group, version in served:
        try:
            listing = client.json(f"/apis/{group}/{version}" if group else f"/api/{version}")
        except ApiError:
            yield group, None
            continue
        resources = {as_text(item.get("name")): item for item in as_maps(listing.get("resources"))}
        kinds = [
            Kind(
                as_text(resource.get("kind")),
                group,
                version,
                plural,
                resource.get("namespaced") is True,
                _aliases(resource, "singularName"),
                f"{plural}/status" in resources,
            )
            for plural, resource in resources.items()
            if "/" not in plural
        ]
        yield group, kinds


def _aliases(resource: Json, singular_key: str) -> tuple[str, ...]:
    short_names = resource.get("shortNames")
    names = [resource.get(singular_key), *(short_names if isinstance(short_names, list) else ())]
    return tuple(filter(None, map(as_text, names)))
