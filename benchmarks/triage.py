"""CPU time of diagnosing stored runs as the background job does. It adds no score.

python benchmarks/triage.py DATA_FOLDER [PROJECT]    # with no server on the folder
"""

import sys
import time
from datetime import timedelta
from pathlib import Path

from runreel.conventions import Pricing
from runreel.server.explaining import Explainer
from runreel.server.triage.diagnosing import diagnose_runs
from runreel.server.triage.rounds import BATCH, RUNS_AT_ONCE
from runreel.store import Store, feed


def main(folder: str, project: str = "default") -> None:
    with Store(Path(folder), Pricing.from_settings()) as store:
        runs, _ = feed.changes(store, project, feed.Place(), timedelta(), BATCH)
        for turn in ("first", "second"):
            explainer = Explainer(store, project)
            began = time.process_time()
            results = [
                result
                for at in range(0, len(runs), RUNS_AT_ONCE)
                for result in diagnose_runs(
                    store, project, runs[at : at + RUNS_AT_ONCE], explainer, settled=True
                )
            ]
            each = (time.process_time() - began) * 1000 / max(len(results), 1)
            caused = sum(bool(result.causes) for result in results)
            print(f"{turn} pass: {len(results)} runs, {caused} with a cause, {each:.1f} ms of CPU each")


if __name__ == "__main__":
    main(*sys.argv[1:])
