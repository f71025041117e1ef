"""Tell a tool's error from its data."""

import re
from contextlib import suppress

import msgspec

from runreel.evals.sample import as_text
from runreel.model import ToolCall

_ERROR_TEXT = re.compile(
    r"\s*(?:(?:\w*error|exception|traceback|ошибка|қате)\b"
    r"|(?:http )?[45]\d\d:? (?:bad|unauth|forbid|not found|too many|internal|service|gateway)"
    r"|(?:request |connection )?timed? ?out\b"
    r"|service (?:is )?(?:temporarily )?unavailable|(?:failed|unable) to "
    r"|(?:could ?n[o']t|cannot) (?:connect|reach)|не удалось"
    r"|сервис (?:временно )?недоступен)",
    re.I,
)
_STATUS_FIELDS = ("status", "status_code", "statusCode", "http_status")
_ERROR_STATUS = re.compile(r"error|timeout|[45]\d\d", re.I)


def failure(call: ToolCall) -> str | None:
    """A tool's error, whether it was raised or returned."""
    if call.error or call.refused:
        return call.error or call.refused
    result = call.result if call.raw_result is None else call.raw_result
    if isinstance(result, str) and result.startswith("{"):
        with suppress(msgspec.DecodeError, RecursionError):
            result = msgspec.json.decode(result)
    if not isinstance(result, dict):
        return result if isinstance(result, str) and _ERROR_TEXT.match(result) else None
    failed = (
        any(result.get(name) is False for name in ("success", "ok"))
        or any(result.get(name) for name in ("error", "errors", "isError", "is_error"))
        or any(_ERROR_STATUS.fullmatch(str(result[name])) for name in _STATUS_FIELDS if name in result)
    )
    return as_text(result) if failed else None
