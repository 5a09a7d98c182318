"""Prometheus metrics. No label holds the name of an owner, a repository or a person."""

from prometheus_client import Counter, Gauge, Histogram

from mco.model.review import ProviderResult

_MINUTES = (1, 5, 15, 30, 60, 120, 300, 600, 1200, 1800, 3600)

DELIVERIES = Counter("mco_deliveries", "Webhook deliveries, by what became of them.", ["outcome"])
WEBHOOK_SECONDS = Histogram("mco_webhook_seconds", "Time to answer a delivery.")
JOBS = Gauge("mco_jobs", "Unfinished jobs of all workers.", ["state"])
WORKERS = Gauge("mco_workers", "Workers with a recent heartbeat.")
POSTPONED = Counter("mco_jobs_postponed", "Jobs put off because GitHub or the database was unavailable.")
TAKEN_OVER = Counter("mco_jobs_taken_over", "Jobs recovered from a dead worker.")
REVIEWS = Counter("mco_reviews", "Reviews that ended, by outcome.", ["outcome"])
WAIT_SECONDS = Histogram("mco_review_wait_seconds", "Time that a review spent queued.", buckets=_MINUTES)
REVIEW_SECONDS = Histogram("mco_review_seconds", "Time from checkout to a merged result.", buckets=_MINUTES)
PROVIDER_RESULTS = Counter("mco_provider_results", "Providers' parts in reviews.", ["provider", "outcome"])
PROVIDER_TOKENS = Counter("mco_provider_tokens", "Tokens that providers reported.", ["provider"])
PROVIDER_COST = Counter("mco_provider_cost_usd", "Cost that providers reported.", ["provider"])


def count_result(result: ProviderResult) -> None:
    # A role's name is chosen by a repository, and the provider behind it by the operator.
    provider = result.backed_by or result.name.partition(":")[0]
    usage = result.answer.usage
    PROVIDER_RESULTS.labels(provider, result.failure.kind if result.failure else "finished").inc()
    PROVIDER_TOKENS.labels(provider).inc(max(usage.total_tokens or 0, 0))
    PROVIDER_COST.labels(provider).inc(max(usage.cost_usd or 0, 0))
