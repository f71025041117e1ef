"""The prices that an owner enters, for the API and the pages alike."""

from fastapi import Request

from runreel.client.policies import OwnPrices
from runreel.model import RunreelError
from runreel.server.context import actor_of, services
from runreel.store import DEFAULT_PROJECT
from runreel.store.catalog import policies


def own_prices(request: Request) -> OwnPrices:
    """Those in force: none, if they were entered in another currency."""
    parts = services(request)
    own, currency = policies.own_prices(parts.catalog), parts.file_prices.currency
    return own if own.currency == currency else OwnPrices(currency)


def save_prices(request: Request, prices: OwnPrices) -> None:
    parts = services(request)
    if prices.currency != parts.file_prices.currency:
        raise RunreelError(
            f"These prices are in {prices.currency}, and the server counts in {parts.file_prices.currency}. "
            "The currency is set under [prices] in runreel.toml."
        )
    policies.PRICES.set(parts.catalog, actor_of(request), DEFAULT_PROJECT, prices)


def apply_prices(request: Request) -> None:
    parts = services(request)
    parts.store.set_pricing(policies.pricing(parts.catalog, parts.file_prices))
