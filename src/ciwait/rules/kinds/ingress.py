"""An Ingress is ready once it has an address, as a load balancer is."""

from ciwait.rules.kinds.record import KindRules
from ciwait.rules.kinds.service import has_address

RULES = KindRules(status=has_address, existence_is_enough=True)
