"""One cluster: starts every read of it, and hands on what they report."""

from collections.abc import Callable
from functools import partial
from math import inf
from typing import Any

from ciwait.cache.contact import Contact
from ciwait.cache.inbox import Delivery, Inbox, Recipient
from ciwait.cache.inquiries import Inquiries
from ciwait.cache.one_off_reads import CrashSignatures
from ciwait.cache.open_feeds import OpenFeeds
from ciwait.cache.secret_reads import SecretReads
from ciwait.cache.store import Store
from ciwait.cache.subscription import Subscription
from ciwait.kube.api import ClusterApi, Read, Reading
from ciwait.kube.clocks import Clock
from ciwait.kube.discovery import KindsRead, StatusSchemaRead
from ciwait.kube.watch.updates import Polling, Refused, Trouble, Update
from ciwait.model.errors import Unreachable
from ciwait.model.kinds import Catalog, Kind, Query, StatusSchema
from ciwait.model.plan import RunOptions, SecretValues
from ciwait.model.records import Step
from ciwait.rules.diagnosis.roles import denial


class Cluster:
    def __init__(
        self,
        api: ClusterApi,
        options: RunOptions,
        clock: Clock,
        inbox: Inbox,
        announce: Callable[[Step, str], None],
        hide: Callable[[SecretValues], None],
    ) -> None:
        self.api, self.clock = api, clock
        self.context, self.namespace = api.context, api.namespace
        self.contact = Contact(api, clock.now(), announce, self.say_once)
        self.watch_heard_at = -inf
        self.feeds = OpenFeeds(self, options)
        self.inquiries = Inquiries(self)
        self.crash_signatures = CrashSignatures(self)
        self.secrets = SecretReads(self, hide, partial(self.say_once, "warning"))
        self.denied: set[Query] = set()
        self.log_readers: set[Reading] = set()
        self._inbox, self._announce = inbox, announce
        self._others: dict[Read, Subscription[Any]] = {}
        self._stale: set[Subscription[Any]] = set()
        self._said: set[str] = set()

    @property
    def out_of_reach(self) -> bool:
        return self.contact.is_lost

    def start(self, read: Read, recipient: Recipient, *, has_worked: bool = False) -> Reading:
        def post(update: Update) -> None:
            self._inbox.put(Delivery(recipient, update))

        return self.api.start(read, post, has_worked=has_worked)

    def does_without(self, subscription: Subscription[Any], now: float) -> bool:
        """Evidence that fails while the rest of the cluster answers must not hold a verdict."""
        return subscription.optional and subscription.stalled(now) and not self.out_of_reach

    def subscription(self, read: Read, *, optional: bool = False) -> Subscription[Any]:
        """For anything but objects. Equal reads share one."""
        if read not in self._others:
            self._others[read] = Subscription(self, read, optional=optional)
        return self._others[read]

    def discovery(self) -> Subscription[Catalog]:
        return self.subscription(KindsRead())

    def schema(self, kind: Kind) -> Subscription[StatusSchema]:
        return self.subscription(StatusSchemaRead(kind), optional=True)

    def reread(self, subscription: Subscription[Any]) -> None:
        self._stale.add(subscription)

    def forget(self, kind: Kind) -> None:
        """Its definition has gone. If it comes back, it is read anew."""
        for store in self.feeds.remove(kind):
            self._drop(store)
            for listener in store.users:
                listener.touch()

    def start_reads(self, now: float, deadline: float) -> None:
        self.api.allow_until(deadline)
        if stale := [subscription for subscription in self._stale if subscription.can_refresh(now)]:
            self.api.drop_idle_connections()  # they may have been frozen silently
            for subscription in stale:
                subscription.refresh(now)
        self._stale.clear()
        self.feeds.open_wanted(now)

    def say_once(self, step: Step, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._announce(step, message)

    def close(self) -> None:
        for subscription in (*self.feeds, *self._others.values()):
            subscription.close()
        self.inquiries.close()
        self.api.close()

    def on_update(self, subscription: Subscription[Any], update: Update) -> None:
        match update:
            case Refused(error) if isinstance(subscription, Store):
                self.feeds.on_refusal(subscription, error)
            case Trouble(Unreachable()):
                self._distrust(reconnect=not (self.out_of_reach or subscription.optional))
            case Polling(denied=False):
                name = self.contact.name
                self.say_once("note", f"watches on {name} keep breaking, so it is polled")
            case Polling(verbs) if isinstance(subscription, Store):
                self.say_once("note", denial(subscription.query, verbs, "so it is polled"))
        self.contact.on_update(subscription, update)

    def _distrust(self, *, reconnect: bool) -> None:
        """What cut one connection may have frozen the others."""
        for store in self.feeds:
            store.trusted = False
        if reconnect:
            for store in self.feeds:
                store.reconnect()
            for reader in self.log_readers:
                reader.hang_up()

    def _drop(self, subscription: Subscription[Any]) -> None:
        subscription.close()
        self.contact.forget(subscription)
        self._stale.discard(subscription)
