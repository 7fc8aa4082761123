"""Which kinds a cluster serves, and whether one of them can have a status."""

from dataclasses import dataclass

from ciwait.kube.group_listings import read_listings
from ciwait.kube.watch.client import JSON, Client
from ciwait.kube.watch.reader import Reader
from ciwait.kube.watch.updates import Loaded
from ciwait.model.errors import ApiError, Unreachable
from ciwait.model.kinds import Catalog, Kind, StatusSchema
from ciwait.model.shapes import Json, as_map, as_maps, as_text, dig

_AGGREGATED = ",".join(
    f"{JSON};g=apidiscovery.k8s.io;v={version};as=APIGroupDiscoveryList"
    for version in ("v2", "v2beta1")
)


@dataclass(frozen=True, slots=True)
class KindsRead:
    def run(self, reader: Reader) -> None:
        began = reader.client.now()
        reader.post(Loaded(reader.persist(lambda: _catalog(reader)), began))


@dataclass(frozen=True, slots=True)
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
    starting = reader.client.is_ready() is False
    core, named = (_under(root, reader) for root in ("/api", "/apis"))
    if not (kinds := core.kinds + named.kinds):
        raise Unreachable("the server lists no kinds of object")
    broken, slow = core.broken_groups | named.broken_groups, core.slow_groups | named.slow_groups
    return Catalog(kinds, broken, starting, slow)


def _under(root: str, reader: Reader) -> Catalog:
    document = _index(root, reader.client)
    reader.progressed()
    if document.get("kind") == "APIGroupDiscoveryList":
        return _aggregated(document)
    return _group_by_group(document, reader)


def _index(root: str, client: Client) -> Json:
    with client.expecting(exists=True):
        return client.json(root, accept=f"{_AGGREGATED},{JSON}")


def _aggregated(document: Json) -> Catalog:
    kinds: list[Kind] = []
    broken: set[str] = set()
    for entry in as_maps(document.get("items")):
        group = as_text(dig(entry, "metadata", "name"))
        for version in as_maps(entry.get("versions")):
            if version.get("freshness") == "Stale":
                broken.add(group)
            kinds += [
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
    return Catalog(tuple(kinds), frozenset(broken))


def _group_by_group(document: Json, reader: Reader) -> Catalog:
    """Servers before 1.27, and some proxies."""
    served = [("", "v1")] if "versions" in document else []
    for entry in as_maps(document.get("groups")):
        versions = [entry.get("preferredVersion"), *as_maps(entry.get("versions"))]
        names = dict.fromkeys(as_text(dig(version, "version")) for version in versions)
        served += [(as_text(entry.get("name")), name) for name in names if name]
    paths = [
        f"/apis/{group}/{version}" if group else f"/api/{version}" for group, version in served
    ]
    listings = read_listings(reader, paths, lambda: _index("/api", reader.client))
    kinds: list[Kind] = []
    broken: set[str] = set()
    slow: set[str] = set()
    for (group, version), path in zip(served, paths, strict=True):
        listing = listings[path]
        kinds += _listed_kinds(listing.document, group, version)
        if listing.is_broken:
            broken.add(group)
        if listing.may_yet_answer:
            slow.add(group)
    return Catalog(tuple(kinds), frozenset(broken), slow_groups=frozenset(slow))


def _listed_kinds(listing: Json, group: str, version: str) -> list[Kind]:
    resources = {as_text(item.get("name")): item for item in as_maps(listing.get("resources"))}
    return [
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


def _aliases(resource: Json, singular_key: str) -> tuple[str, ...]:
    short_names = resource.get("shortNames")
    names = [resource.get(singular_key), *(short_names if isinstance(short_names, list) else ())]
    return tuple(filter(None, map(as_text, names)))


def status_schema_in(openapi: Json, kind: Kind) -> StatusSchema | None:
    """None: the document lacks the kind."""
    wanted = {"group": kind.group, "version": kind.version, "kind": kind.name}
    older = as_map(openapi.get("definitions"))
    for schema in (older or as_map(dig(openapi, "components", "schemas"))).values():
        if wanted in as_maps(dig(schema, "x-kubernetes-group-version-kind")):
            status = as_map(dig(schema, "properties", "status"))
            keeps = "x-kubernetes-preserve-unknown-fields"
            if any(status.get(key) for key in ("properties", "$ref", "allOf")):
                return "named fields"
            is_open = schema.get(keeps) or status.get(keeps) or status.get("additionalProperties")
            # OpenAPI v2 leaves out the fields of what is open or may be null.
            is_cut = older and ("properties" not in schema or (status and "type" not in status))
            return "anything" if is_open or is_cut else "nothing"
    return None
