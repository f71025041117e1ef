"""The settings pages for alerts, webhooks and scoring rules."""

import shlex

import msgspec
from fastapi import APIRouter, Request, Response

from runreel.client import RunFilter
from runreel.client.monitoring import (
    CHANGES,
    Alert,
    NewAlert,
    NewRule,
    Rule,
    evaluator_words,
    filter_words,
    read_filter,
    read_minutes,
    read_number,
    read_threshold,
)
from runreel.client.webhooks import NewWebhook, Webhook
from runreel.model import RunreelError
from runreel.server.auth import allow
from runreel.server.context import Form, actor_of, audit, caller_of, project_of, services
from runreel.server.settings_pages import attempt, field, read, settings_page, submit
from runreel.server.watch import alerts, rules
from runreel.server.watch.measures import MEASURES, measure_of
from runreel.server.watch.options import monitoring_settings
from runreel.server.webhooks import managing
from runreel.store.catalog import alerts as stored_alerts
from runreel.store.catalog import rules as stored_rules
from runreel.store.catalog import webhooks

SHOWN_HISTORY = 30
TO = "to:"  # before a webhook's name, in the name of its checkbox

router = APIRouter(prefix="/settings")


@router.get("/alerts")
@allow("metadata")
def alerts_page(request: Request) -> Response:
    return _alerts_page(request)


def _alerts_page(request: Request, issued: Webhook | None = None, tried: Webhook | None = None) -> Response:
    parts, project, is_admin = services(request), project_of(request), caller_of(request).may("admin")
    found = alerts.listed(parts, project)
    edited = next((alert for alert in found if alert.name == request.query_params.get("edit")), None)
    return settings_page(
        request,
        "alerts",
        alerts=found,
        history=stored_alerts.history(parts.catalog, project, SHOWN_HISTORY),
        hooks=managing.listed(parts.catalog, project) if is_admin else [],
        commands={name: name for name in monitoring_settings().commands if is_admin},
        figures={name: measure.title for name, measure in MEASURES.items()} | CHANGES,
        edited=_alert_fields(edited) if edited else {},
        filter_words=filter_words,
        measure_of=measure_of,
        currency=parts.store.pricing.currency,
        issued=issued,
        tried=tried,
    )


def _alert_fields(alert: Alert) -> dict[str, str]:
    side, limit = ("below", alert.below) if alert.below is not None else ("above", alert.above)
    measure = measure_of(alert.on)
    is_share = measure is not None and measure.unit == "share"
    return {
        "name": alert.name,
        "on": alert.on,
        "side": side,
        "threshold": "" if limit is None else f"{100 * limit:.10g}%" if is_share else _plain(limit),
        "window": alerts.window_words(alert),
        "min_sample": str(alert.min_sample),
        "filter": filter_words(alert.filter),
        "command": alert.command or "",
        **{TO + name: "on" for name in alert.webhooks},
    }


@router.post("/alerts")
@allow("admin")
def change_alert(request: Request, form: Form) -> Response:
    parts, by, project = services(request), actor_of(request), project_of(request)

    def act() -> object:
        if "remove" in form:
            return stored_alerts.remove(parts.catalog, by, project, form["remove"])
        fields: dict[str, object] = {name: form.get(name, "") for name in ("on", "min_sample", "command")}
        if form.get("on") not in CHANGES:
            fields[field(form, "side")] = read_threshold(field(form, "on"), field(form, "threshold"))
            fields["window_minutes"] = read_minutes(field(form, "window"))
        fields["webhooks"] = [name.removeprefix(TO) for name in form if name.startswith(TO)]
        new = read(NewAlert, fields | {"filter": _filter(form)})
        return alerts.set_alert(parts, by, project, field(form, "name"), new)

    return submit(request, "alerts", alerts_page, act)


@router.post("/webhooks")
@allow("admin")
def change_webhook(request: Request, form: Form) -> Response:
    parts, by, project = services(request), actor_of(request), project_of(request)
    if "remove" in form:
        return submit(
            request,
            "alerts",
            alerts_page,
            lambda: webhooks.remove(parts.catalog, by, project, form["remove"]),
        )
    with attempt(request):
        if "test" in form:
            audit(request, "webhook.test", form["test"])
            return _alerts_page(request, tried=managing.try_out(parts, project, form["test"]))
        fields = {name: form.get(name, "").strip() for name in ("url", "format", "token", "ref")}
        new = read(NewWebhook, {**fields, "content": "content" in form})
        return _alerts_page(
            request, issued=managing.set_webhook(parts.catalog, by, project, field(form, "hook"), new)
        )
    return _alerts_page(request)


@router.get("/rules")
@allow("metadata")
def rules_page(request: Request) -> Response:
    from runreel.evals.finding import built_in

    parts, caller = services(request), caller_of(request)
    found = rules.listed(parts.catalog, project_of(request), content=caller.may("content"))
    edited = next((rule for rule in found if rule.name == request.query_params.get("edit")), None)
    return settings_page(
        request,
        "rules",
        rules=found,
        currency=parts.store.pricing.currency,
        evaluators=[*sorted(dict(built_in())), *monitoring_settings().evaluators]
        if caller.may("admin")
        else [],
        edited=_rule_fields(edited) if edited else {},
        evaluator_words=evaluator_words,
        filter_words=filter_words,
    )


def _rule_fields(rule: Rule) -> dict[str, str]:
    from runreel.evals.finding import parts_of

    evaluator, given = parts_of(rule.evaluator)
    return {
        "name": rule.name,
        "evaluator": evaluator,
        "settings": given or "" if isinstance(given, str | None) else msgspec.json.encode(given).decode(),
        "sample": f"{100 * rule.sample:.10g}",
        "filter": filter_words(rule.filter),
        "max_calls": str(rule.max_calls),
        "max_cost": _plain(rule.max_cost) if rule.max_cost else "",
        "paused": "true" * rule.paused,
    }


@router.post("/rules")
@allow("admin")
def change_rule(request: Request, form: Form) -> Response:
    catalog, by, project = services(request).catalog, actor_of(request), project_of(request)

    def act() -> object:
        if "remove" in form:
            return stored_rules.remove(catalog, by, project, form["remove"])
        if action := next((action for action in rules.ACTIONS if action in form), None):
            return rules.steer(catalog, by, project, form[action], action)
        evaluator, given = field(form, "evaluator"), form.get("settings", "").strip()
        fields = {
            **{name: form.get(name, "") for name in ("max_calls", "max_cost", "paused")},
            "evaluator": f"{evaluator}={given}" if given else evaluator,
            "sample": read_number(field(form, "sample") + "%"),
            "filter": _filter(form),
        }
        return rules.set_rule(services(request), by, project, field(form, "name"), read(NewRule, fields))

    return submit(request, "rules", rules_page, act)


def _filter(form: dict[str, str]) -> RunFilter:
    try:
        return read_filter(shlex.split(form.get("filter", "")))
    except ValueError as error:
        raise RunreelError(f"The filter cannot be read: {error}.") from None


def _plain(number: float) -> str:
    return f"{number:.12f}".rstrip("0").rstrip(".")
