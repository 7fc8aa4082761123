"""How much input is taken."""

MAX_BYTES = 64 * 2**20
MAX_DEPTH = 100
MAX_WAITS = 20_000
# 64 MiB of real manifests hold about 5 million. Far more would not fit in 1 GB.
MAX_VALUES = 7_000_000
MAX_COLLECTIONS = 2_000_000  # each costs the memory of several scalars
# The largest object that a cluster stores, 1.5 MiB, cannot hold this many.
MAX_OBJECT_VALUES = 1_000_000
# Helm leaves an empty document for each template that renders nothing.
MAX_DOCUMENTS = 5 * MAX_WAITS
# As much as all of an object's annotations may hold, so that no live one is refused.
MAX_SETTING_LENGTH = 256 * 2**10
# What all aliases together may stand for: text by its length, plus a fixed cost for each value.
MAX_ALIAS_BYTES = 64 * 2**20
ALIAS_BYTES_PER_VALUE = 16
MAX_PROBLEMS = 1000
