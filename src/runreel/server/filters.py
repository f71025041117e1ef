"""Check a filter that a queue, a rule or an alert keeps."""

from msgspec.structs import replace

from runreel.client import RunFilter
from runreel.model import RunreelError
from runreel.server.context import Services
from runreel.store.catalog import routing


def kept_filter(services: Services, project: str, wanted: RunFilter, *, timed: bool = False) -> RunFilter:
    """With personal data masked, as in its runs: every role sees the filter, and webhooks link to it."""
    if not timed and (wanted.since or wanted.until):
        raise RunreelError("The filter of a rule or an alert cannot have `since` or `until`.")
    if wanted.cause:
        routing.check_cause(wanted.cause, routing.causes(services.catalog, project))
    mask = services.masker.text
    return replace(wanted, q=mask(wanted.q), user_id=wanted.user_id and mask(wanted.user_id))
