"""The server's time, from the dates of its answers."""

import pytest

from ciwait.kube.clocks import ServerClock


@pytest.mark.parametrize("skew", [-3600, -2, 2, 3600])
def test_the_servers_clock_is_never_overestimated(skew):
    clock = ServerClock()
    offset = clock._local + skew
    for sent in (10.0, 10.3, 10.6, 10.9):
        clock.observe(int(sent + 0.01 + offset), sent, sent + 0.02)
    assert offset - 0.5 < clock.offset <= offset
