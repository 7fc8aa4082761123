"""What goes wrong with reads. A subject is a kind's name, or `logs`, `kinds` or `schemas`."""

from ciwait.model.errors import ApiError, Unreachable

EVERYTHING = "*"


class ReadFaults:
    """With no subject, a method applies to every read."""

    def __init__(self):
        self.watches = []  # those that are open
        self._errors, self._delays = {}, {}

    def deny(self, *subjects):
        self.fail(*subjects, error=ApiError(403, "forbidden"))

    def fail(self, *subjects, error=None):
        """Open watches break too. By default, the server cannot be reached."""
        for subject in subjects or [EVERYTHING]:
            self._errors[subject] = error or Unreachable("connection refused")
        for watch in self._watches_on(subjects):
            watch.broken = True

    def expire_token(self):
        """Open watches go on."""
        self._errors[EVERYTHING] = ApiError(401, "Unauthorized; the token expired at noon")

    def throttle(self):
        """Open watches go on."""
        self._errors[EVERYTHING] = ApiError(429, "too many requests")

    def delay(self, *subjects, by):
        """An answer or a change is so many seconds old when it arrives."""
        self._delays |= dict.fromkeys(subjects or [EVERYTHING], by)

    def freeze(self, *subjects):
        """The watches that are open now fall silent for good. New reads work."""
        for watch in self._watches_on(subjects):
            watch.frozen = True

    def heal(self):
        self._errors.clear()
        self._delays.clear()

    def error_for(self, subject):
        return self._errors.get(subject) or self._errors.get(EVERYTHING)

    def delay_for(self, subject):
        return self._delays.get(subject, self._delays.get(EVERYTHING, 0))

    def _watches_on(self, subjects):
        return [watch for watch in self.watches if not subjects or watch.subject in subjects]
