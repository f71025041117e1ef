"""Check, change and describe scoring rules."""

from typing import Any

from msgspec.structs import replace

from runreel.client.monitoring import NewRule, Rule, Spending
from runreel.client.webhooks import checked_name
from runreel.model import RunreelError
from runreel.server.context import Services
from runreel.server.filters import kept_filter
from runreel.server.watch.options import monitoring_settings
from runreel.store.catalog import Catalog, now, rules
from runreel.store.catalog.audit import Actor, record

SHOWN_ERRORS = 5
ACTIONS = ("pause", "resume", "retry")


def today() -> str:
    return now().date().isoformat()


def refusal(rule: NewRule, spent: Spending) -> str | None:
    """Why one more call does not fit, at the price of the day's dearest."""
    if spent.calls >= rule.max_calls:
        return f"It has made today's {rule.max_calls:,} calls."
    if rule.max_cost is not None and spent.unpriced:
        return (
            "The judge's price is unknown, so max_cost cannot be kept. Add the price, and set the rule again."
        )
    if rule.max_cost is not None and spent.cost + spent.dearest > rule.max_cost * (1 + 1e-9):
        return f"The next call could pass today's max_cost of {rule.max_cost:g}."
    return None


def check_evaluator(written: Any) -> None:
    """Nothing that the API names is imported or loaded, unless the server's own settings list it."""
    from runreel.evals.finding import find_evaluator, parts_of

    name, given = parts_of(written)
    if ":" in name:
        if name not in monitoring_settings().evaluators:
            raise RunreelError(
                f"{name} is not a built-in evaluator, and the server does not list it.\n"
                "  Add it to `evaluators` under [monitoring] in the server's own runreel.toml."
            )
    elif name.lower() == "groundedness" and given and (not isinstance(given, dict) or "model" in given):
        raise RunreelError("A rule cannot choose a model to load. Set it under [judges] on the server.")
    else:
        getattr(find_evaluator(written), "target", None)  # a judge that no provider serves is refused now


def set_rule(services: Services, by: Actor, project: str, name: str, new: NewRule) -> Rule:
    catalog, new = services.catalog, replace(new, filter=kept_filter(services, project, new.filter))
    check_evaluator(new.evaluator)
    rules.put(catalog, by, project, checked_name(name), new)
    return described(catalog, project, rules.named(catalog, project, name))


def steer(catalog: Catalog, by: Actor, project: str, name: str, action: str) -> Rule:
    if action not in ACTIONS:
        raise RunreelError(f"A rule cannot {action!r}. Choose from: {', '.join(ACTIONS)}.")
    with catalog.write():
        rule = rules.named(catalog, project, name)
        if action == "retry":
            rules.Ledger(catalog, project, name).turn(["error", "over_budget"], "waiting")
            record(catalog, by, project, "rule.retry", name)
        else:
            new = NewRule(**{field: getattr(rule, field) for field in NewRule.__struct_fields__})
            rules.put(catalog, by, project, name, replace(new, paused=action == "pause"))
    return described(catalog, project, rules.named(catalog, project, name))


def described(catalog: Catalog, project: str, rule: Rule, *, content: bool = True) -> Rule:
    ledger = rules.Ledger(catalog, project, rule.name)
    spent, runs = ledger.spending(today()), ledger.counts(now() - rules.REMEMBERED)
    errors = [one if content else replace(one, error=None) for one in ledger.failures(SHOWN_ERRORS)]
    return replace(rule, today=spent, stopped=refusal(rule, spent), runs=runs, errors=errors)


def listed(catalog: Catalog, project: str, *, content: bool) -> list[Rule]:
    return [
        described(catalog, project, rule, content=content) for rule in rules.every(catalog, project).values()
    ]
