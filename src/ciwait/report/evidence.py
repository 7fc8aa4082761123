"""`--evidence DIR`: a folder for each wait that did not pass, and an index."""

import re
import time
from collections.abc import Mapping
from pathlib import Path

from ciwait.masking.records import RecordMask
from ciwait.model.records import RunResult, SavedFile
from ciwait.report import files
from ciwait.report.diagnoses import detail_rows, diagnoses_of, title
from ciwait.report.result_words import how_it_ended, status_words, tally, worst_first
from ciwait.report.text import fenced, inline

_MOST_IN_A_FILE, _MOST_IN_ALL = 2_000_000, 20_000_000  # characters
_MOST_INDEXED = 100  # waits
_SECONDS, _SMALL = 2, 20_000  # masking takes time, so after this only small files are saved


class Evidence:
    def __init__(self, folder: str, mask: RecordMask, environ: Mapping[str, str]) -> None:
        self._folder, self._mask, self._environ = Path(folder), mask, environ
        self._room, self._until = _MOST_IN_ALL, time.monotonic() + _SECONDS

    def write(self, run: RunResult, saved: Mapping[str, tuple[SavedFile, ...]]) -> None:
        """`run` is masked already, and `saved`, by wait, is not."""
        index = [f"# ciwait: {how_it_ended(run)}\n\n{tally(run)}\n\n"]
        waits = [w for w in worst_first(run.waits) if w.status not in ("passed", "skipped")]
        for number, wait in enumerate(waits[:_MOST_INDEXED], 1):
            index.append(f"## Wait {inline(wait.name)}: {status_words(wait)}\n\n")
            index += (fenced([title(each), *detail_rows(each)]) for each in diagnoses_of(wait, run))
            folder = f"{number:02}-{_safe(wait.name)}"
            listed = [self._save(folder, file) for file in saved.get(wait.name, ())]
            index += [*(listed or ["Nothing was saved.\n"]), "\n"]
        files.write(str(self._folder / "index.md"), "".join(index), self._environ)

    def _save(self, folder: str, file: SavedFile) -> str:
        """Returns its line in the index."""
        name = _safe(file.name)
        if not file.content:
            return f"- `{name}` was not saved: {inline(self._mask.quotation(file.missing))}\n"
        content = _both_ends(file.content)
        is_late = len(content) > _SMALL and time.monotonic() > self._until
        if is_late or len(content) > self._room:
            return f"- `{name}` was left out, to keep the evidence small and quick\n"
        self._room -= len(content)
        text = self._mask.quotation(content) + "\n"
        files.write(str(self._folder / folder / name), text, self._environ)
        return f"- [`{name}`]({folder}/{name})\n"


def _safe(name: str) -> str:
    """On any file system, and in an artifact."""
    plain = re.sub(r"[^A-Za-z0-9._-]+", "-", name).strip("-.")
    return plain if len(plain) <= 160 else f"{plain[:60]}-{plain[-99:]}"


def _both_ends(text: str) -> str:
    """Whole lines only, so that no secret is cut in half before it is masked."""
    if len(text) <= _MOST_IN_A_FILE:
        return text
    start = text[: _MOST_IN_A_FILE // 10].rpartition("\n")[0]
    end = text[-_MOST_IN_A_FILE * 9 // 10 :].partition("\n")[2]
    return f"{start}\n[{len(text) - len(start) - len(end):,} characters cut]\n{end}"
