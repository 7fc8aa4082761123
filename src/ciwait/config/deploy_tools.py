"""The annotations with which kapp, Pulumi and krane are told not to wait for an object."""

from ciwait.config.given import Given
from ciwait.config.settings import Setting, Settings
from ciwait.config.tree import find_text

# The value that says so. For kapp, any does. Other values are that tool's own business.
DO_NOT_WAIT: dict[str, str | None] = {
    "kapp.k14s.io/disable-wait": None,
    "pulumi.com/skipAwait": "true",
    "krane.shopify.io/required-rollout": "none",
}


def read_do_not_wait(annotation: str, given: Given) -> Settings:
    values = (None, find_text(given.node))
    says_so = annotation in DO_NOT_WAIT and DO_NOT_WAIT[annotation] in values
    return {"blocking": Setting(False, given.place)} if says_so else {}
