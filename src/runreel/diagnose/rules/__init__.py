"""Rules that need no model, in the order in which a fault travels to the answer, facts before guesses."""

from runreel.diagnose.rules import arguments, drift, generation, missing, policy, tools, wrong

RULES = (
    tools.errors,
    arguments.from_nowhere,
    tools.stale_data,
    missing.needed_chunk_lost,
    wrong.outdated_document,
    policy.fallback,
    policy.stopped_short,
    policy.broken_format,
    drift.differs_from_good_runs,
    tools.not_called,
    missing.nothing_found,
    wrong.other_subject,
    wrong.contradicts_expected,
    generation.unsupported_claims,
    generation.false_citations,
    generation.context_ignored,
    policy.crashed,
)
