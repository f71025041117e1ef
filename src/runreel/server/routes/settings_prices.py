"""The settings page for prices."""

import msgspec
from fastapi import APIRouter, Request, Response

from runreel.client.policies import OwnPrices
from runreel.conventions import ModelPrice
from runreel.server.auth import allow
from runreel.server.context import Form, services
from runreel.server.prices import apply_prices, own_prices, save_prices
from runreel.server.settings_pages import field, read, settings_page, submit

router = APIRouter(prefix="/settings/prices")


@router.get("")
@allow("metadata")
def prices_page(request: Request) -> Response:
    return settings_page(request, "prices", pricing=services(request).store.pricing, own=own_prices(request))


@router.post("")
@allow("owner")
def change_price(request: Request, form: Form) -> Response:
    def act() -> None:
        with services(request).catalog.write():  # so that two changes at once both stand
            prices = msgspec.to_builtins(own_prices(request))
            kind = field(form, "kind")
            if kind not in ("models", "tools"):
                prices["compute_per_hour"] = form.get("compute_per_hour") or None
            elif "remove" in form:
                prices[kind].pop(form.get("name"), None)
            elif kind == "models":
                prices[kind][field(form, "name")] = msgspec.to_builtins(
                    read(ModelPrice, form, *ModelPrice.__struct_fields__)
                )
            else:
                prices[kind][field(form, "name")] = field(form, "price")
            save_prices(request, read(OwnPrices, prices))
        apply_prices(request)

    return submit(request, "prices", prices_page, act)
