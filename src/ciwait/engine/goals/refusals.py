"""A read that the cluster refused, as an assessment."""

from ciwait.model.assessment import Assessment
from ciwait.model.causes import Cause
from ciwait.model.errors import ApiError, ClusterError, status_of


def refusal(error: Exception, forbidden: str) -> Assessment:
    if not isinstance(error, ClusterError):
        raise error
    if status_of(error) == 403:
        return Assessment("denied", f"{forbidden}: {error}", Cause.FORBIDDEN)
    if not isinstance(error, ApiError):
        return Assessment("denied", str(error), Cause.CREDENTIALS)
    if error.status == 401:
        message = f"the server rejects the credentials: {error}"
        return Assessment("denied", message, Cause.CREDENTIALS)
    message = f"the server answered {error.status}: {error}"
    return Assessment("denied", message, Cause.REQUEST_REFUSED)
