"""What the mask does with colours and with names."""

import pytest

from ciwait.masking.records import RecordMask
from ciwait.model.plan import SecretValues
from ciwait.model.records import LogLines, Progress
from tests.report.samples import report, run, wait

TOKEN = "ghp_x7Kq2Lm9Zp4Rt8Vw1Bn6Yc3Hd5Jf0Gs2Ua7Ei"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("\x1b[36mpassword\x1b[0m=hunter2", "password=[redacted]"),
        ("\x1b[36mpassword=\x1b[0;1mhunter2", "password=[redacted]"),
        (f"using \x1b[33m{TOKEN}\x1b[0m", "using [redacted]"),
        ("correct-\x1b[1mhorse\x1b[0m-battery", "[redacted]"),
        ("\x1b]8;;https://ann:hunter2@db\x07db", "\x1b]8;;https://ann:[redacted]@db\x07db"),
        ("\x1b[31mno secret\x1b[0m", "\x1b[31mno secret\x1b[0m"),
    ],
)
def test_a_colour_does_not_get_a_secret_past_the_mask(text, masked):
    mask = RecordMask()
    mask.hide(SecretValues(frozenset(["correct-horse-battery"])))
    assert mask.record(LogLines(0, "web", "web-1", "app", (text,))).lines == (masked,)
    assert mask.record(Progress(0, "warning", "web", text)).message == masked


@pytest.mark.parametrize("output", ["text", "json"])
def test_a_token_in_a_url_is_hidden_in_the_waits_name(output):
    url = f"https://shop.example/hooks/{TOKEN}"
    result = run("timed-out", wait(url, "timed-out", "answers 404", object_name=url))
    records = [Progress(0, "waiting", url, "asking")]
    shown = report(result, records, format=output, junit="-", summary="-").out
    assert 'name="https://shop.example/hooks/[redacted]"' in shown
    assert TOKEN not in shown


def test_a_selector_that_looks_like_a_credential_keeps_its_name():
    name = "Pod[secret=a1b2c3d4e5]"
    assert RecordMask().record(wait(name)).name == name
