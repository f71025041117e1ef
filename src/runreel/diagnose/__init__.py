"""From a bad run to its likely causes, each with its step, its evidence and its owner."""

from runreel.diagnose.explain import explain, findings_of
from runreel.diagnose.findings import Diagnosis, Evidence, Finding
from runreel.diagnose.options import Options
from runreel.diagnose.similar import similar_good, similar_good_ids

__all__ = [
    "Diagnosis",
    "Evidence",
    "Finding",
    "Options",
    "explain",
    "findings_of",
    "similar_good",
    "similar_good_ids",
]
