"""`ciwait run` with `--release`, whose own wait begins once the command has ended."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ciwait.engine.deploy import Deploy
from ciwait.engine.goals.command_changes import CommandChanges
from ciwait.engine.goals.command_watch import DONE
from ciwait.engine.goals.goal import Look
from ciwait.engine.goals.helm_records import HelmRecords, RecordsDenied
from ciwait.engine.goals.release_waits import ReleaseWaits
from ciwait.model.assessment import Assessment
from ciwait.model.errors import InputError
from ciwait.model.kinds import CONFIG_MAP, SECRET
from ciwait.model.objects import Obj
from ciwait.model.plan import HELM_RELEASE, Wait
from ciwait.model.query import Query
from ciwait.release.changes import Baseline, helm_release_of
from ciwait.release.helm_record import Rendered, UnreadableRecord
from ciwait.release.helm_templates import for_health_alone, read_templates
from ciwait.rules.kinds.record import is_helm_hook


class ReleaseChanges(CommandChanges):
    def __init__(
        self,
        release: Wait,
        skips: Sequence[str],
        added: ReleaseWaits,
        deploy: Deploy,
        namespace: str,
    ) -> None:
        """`namespace`: the context's."""
        template = replace(for_health_alone(release), resource=HELM_RELEASE)
        super().__init__(template, skips, added, deploy, all=False)
        self._records = HelmRecords(release.release or "", release.namespace or namespace)
        self._searched: set[Rendered] = set()

    def depends_on(self, query: Query) -> bool:
        return query.kind in (SECRET, CONFIG_MAP) or super().depends_on(query)

    def _read(self, look: Look) -> list[Obj] | None:
        self._hide_secrets(look)
        return super()._read(look)

    def _hide_secrets(self, look: Look) -> None:
        """Logs are quoted before the release's own wait begins, and it may never begin."""
        revision = None
        with suppress(RecordsDenied, UnreadableRecord):  # that wait reports these
            revision = self._records.newest(look)
        if revision is None:
            return
        sources = {*revision.templates, *(hook.source for hook in revision.hooks)}
        for source in sources - self._searched:
            with suppress(InputError):
                look.hide(read_templates([source], self._template, self._skips).secrets)
        self._searched |= sources

    def _may_be_gated(self, obj: Obj) -> bool:
        is_its_own = is_helm_hook(obj) or helm_release_of(obj) == self._template.release
        return is_its_own and super()._may_be_gated(obj)

    def _after_success(self, objects: Sequence[Obj], before: Baseline, look: Look) -> Assessment:
        return DONE
