"""What an admin does with webhooks, through the API or a page."""

import secrets

from msgspec.structs import replace

from runreel.client.webhooks import NewWebhook, Webhook, checked_name
from runreel.model import RunreelError
from runreel.server.context import Services
from runreel.server.webhooks.addresses import check_url
from runreel.server.webhooks.posting import post
from runreel.store.catalog import Catalog, now, outbox, webhooks
from runreel.store.catalog.audit import Actor


def listed(catalog: Catalog, project: str) -> list[Webhook]:
    waiting = outbox.waiting(catalog, project)
    return [replace(hook, waiting=waiting.get(hook.name, 0)) for hook in webhooks.every(catalog, project)]


def set_webhook(catalog: Catalog, by: Actor, project: str, name: str, new: NewWebhook) -> Webhook:
    url = check_url(new.url)
    if new.format != "slack" and not new.token:
        raise RunreelError(f"A {new.format} webhook needs a token.")
    with catalog.write():
        hook = webhooks.put(catalog, by, project, checked_name(name), replace(new, url=str(url)), url.host)
        outbox.hurry(catalog, project, name, failed=False)
    return hook


def try_out(services: Services, project: str, name: str) -> Webhook:
    hook = webhooks.named(services.catalog, project, name)
    text = f"This is a test of the webhook {name} in the Runreel project {project}."
    message = outbox.Queued(
        event="test",
        key=secrets.token_hex(16),
        text=text,
        id=0,
        project=project,
        webhook=name,
        created_at=now(),
    )
    error = post(services, message).error
    webhooks.note_attempt(services.catalog, project, name, error)
    if not error:  # what waited for it need wait no longer
        outbox.hurry(services.catalog, project, name, failed=False)
    return replace(hook, error=error)
