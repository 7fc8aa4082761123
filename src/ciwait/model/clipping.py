"""Shortens a long line."""

import re

# Until it has been masked. A report keeps far less of each end, so it never shows half a secret.
LONGEST_UNMASKED = 16_000

_CUT = re.compile(r" \[(\d[\d,]{0,15}) characters cut\] ")


def clip(text: str, limit: int) -> str:
    """Keeps both ends, since an error's cause is as often last as first."""
    if len(text) <= limit:
        return text
    kept = max(limit - 40, 0) // 2
    middle = text[kept : len(text) - kept]
    earlier = sum(int(cut[1].replace(",", "")) - len(cut[0]) for cut in _CUT.finditer(middle))
    return f"{text[:kept]} [{len(middle) + earlier:,} characters cut] {text[len(text) - kept :]}"
