"""Pass on an end user's complaint."""

import json
import time

from runreel.sdk import setup
from runreel.sdk.export.preparing import masker
from runreel.sdk.guard import guard, log
from runreel.sdk.http.attempt import unwatched

LONGEST = 20_000
PAUSES = (0, 0.2, 1.0)
_JSON = {"Content-Type": "application/json"}


def complain(run_id: str, text: str | None = None, *, timeout: float = 3.0) -> bool:
    """Mark a run as one that its user complained about. `text` is masked before it leaves.

    Returns whether the server has the complaint on disk, and never raises. A repeat is stored once.
    """
    with guard, unwatched():
        if setup.is_disabled():  # as in a replay
            return False
        body = {"run_id": str(run_id), "text": masker().text(text)[:LONGEST] if text else None}
        data = json.dumps(body, ensure_ascii=False).encode(errors="replace")
        deadline, fault = time.monotonic() + timeout, "no time was left"
        for pause in PAUSES:
            if (left := deadline - time.monotonic() - pause) <= 0:
                break
            time.sleep(pause)
            try:
                status = setup.destination().ask("/api/v1/complaints", data, _JSON, left).status
            except OSError as error:
                fault = f"the server did not answer ({type(error).__name__})"
                continue
            if status < 300:
                return True
            fault = f"the server answered HTTP {status}"
            if status < 500:
                break
        log.warning("Runreel could not send a complaint: %s.", fault)
    return False
