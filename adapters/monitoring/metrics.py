"""Prometheus metrics. Workers count in files of one folder, which any of them adds up."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from countermand.adapters.monitoring.health import Health
from countermand.domain.refusals import Refusal

FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
"""The library reads it when it is imported, so it is set before a worker starts."""
MAX_ERROR_CHARACTERS = 200
_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Metrics:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        # Finding a child by its labels costs more than counting does.
        self._calls = cache(self._counter("calls", "Tool calls", "connector", "tool").labels)
        self._refusals = self._counter("refusals", "Refused tool calls", "connector", "reason")
        self.shed = self._counter("requests_shed", "Requests refused as one too many in flight")
        self.fallbacks = self._counter("limit_fallbacks", "Limit checks made without Redis")
        self._emails = self._counter("emails", "Outcomes of emails in the outbox", "outcome")
        self.commits = Histogram(
            "countermand_commit_seconds",
            "The time to commit one group of writes and project it",
            buckets=_BUCKETS,
            registry=self._registry,
        )

    def count_call(self, connector: str, tool: str, refusal: Refusal | None) -> None:
        self._calls(connector, tool).inc()
        if refusal:
            self._refusals.labels(connector, refusal.reason.value).inc()

    def count_email(self, outcome: str) -> None:
        self._emails.labels(outcome).inc()

    def exposition(self, health: Health) -> bytes:
        registry = CollectorRegistry()
        if FOLDER_VARIABLE in os.environ:
            MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        else:
            registry.register(self._registry)
        registry.register(_StoreGauges(health))
        return generate_latest(registry)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"countermand_{name}", meaning, labels, registry=self._registry)


@dataclass(eq=False)
class _StoreGauges(Collector):
    """Read from the store at each scrape, so every worker gives the same."""

    health: Health

    def collect(self) -> Iterator[Metric]:
        is_up = self.health.store_error is None
        yield GaugeMetricFamily("countermand_store_up", "Whether the store answers", is_up)
        has_stopped = self.health.signing_error is not None
        yield GaugeMetricFamily("countermand_signing_failed", "Whether it has stopped", has_stopped)
        lag, failed = (
            GaugeMetricFamily(f"countermand_projection_{name}", meaning, labels=["projection"])
            for name, meaning in (
                ("lag_events", "Events in the log that the projection lacks"),
                ("failed", "Whether the projection has stopped"),
            )
        )
        failure = GaugeMetricFamily(
            "countermand_projection_failure_info",
            "The event and the error that a projection stopped at",
            labels=["projection", "error"],
        )
        for name, standing in self.health.projections.items():
            lag.add_metric([name], standing.behind)
            failed.add_metric([name], standing.error is not None)
            if standing.error:
                failure.add_metric([name, standing.error[:MAX_ERROR_CHARACTERS]], 1)
        yield from (lag, failed, failure)
