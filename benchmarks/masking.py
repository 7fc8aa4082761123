"""How long masking takes on a large log."""

import time
from random import Random

from benchmarks.measuring import Row
from ciwait.masking.mask import Mask
from ciwait.masking.values import known

_VALUES, _BYTES, _MOST_SECONDS = 1000, 10_000_000, 5
_LINES = (
    '10.0.3.{n} - - [31/Jan/2026:09:30:00 +0000] "GET /api/orders?page={n}&user=u{n} HTTP/1.1" 200',
    '{{"level":"info","msg":"cache hit","key":"order:{n}","trace_id":"4bf92f3577b34da6a3ce{n}"}}',
    "ERROR worker-{n} cannot log in to postgres://shop:{secret}@db:5432/shop",
    "    at com.example.shop.OrderService.place(OrderService.java:{n})",
    "DEBUG settings loaded: DB_PASSWORD={secret}, pool={n}",
)


class Masking:
    def masking(self):
        random = Random(1)
        values = [random.randbytes(random.randint(8, 32)).hex() for _ in range(_VALUES)]
        lines = (
            random.choice(_LINES).format(n=random.randrange(256), secret=random.choice(values))
            for _ in range(_BYTES // 50)
        )
        log = "\n".join(lines)[:_BYTES].rpartition("\n")[0]
        began = time.process_time()
        masked = Mask(known(*values)).clean(log)
        seconds = time.process_time() - began
        assert not any(value in masked for value in values[:20])
        work = "Masking 10 MB of log against 1,000 values (CPU time)"
        yield Row(work, "", f"{seconds:.1f} s", f"{_MOST_SECONDS} s", seconds < _MOST_SECONDS)
