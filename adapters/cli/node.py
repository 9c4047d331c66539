"""A node: its ports, and the one process or several workers that serve on them."""

import gc
import logging
import os
import signal
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from tempfile import TemporaryDirectory

import click

from countermand.adapters.bootstrap import System, backend_of, installed_connectors
from countermand.adapters.cli.common import run_on
from countermand.adapters.monitoring.logs import log_as_json
from countermand.adapters.monitoring.metrics import FOLDER_VARIABLE
from countermand.adapters.settings import Settings
from countermand.adapters.web.ports import Ports
from countermand.adapters.web.server import SHUTDOWN_GRACE_SECONDS, Server
from countermand.adapters.web.workers import STOP_SIGNALS, Workers
from countermand.domain.refusals import invalid

_REDIS = "COUNTERMAND_REDIS_URL"

logger = logging.getLogger(__name__)


def run_node(settings: Settings) -> None:
    log_as_json()
    connectors = {connector.name: connector for connector in installed_connectors()}
    with _sharing_limits(settings), closing(Ports(settings, connectors)) as ports:
        for name, origin in ports.origins.items():
            click.echo(f"{connectors[name].title}: {origin}/mcp")
        if ports.monitor:
            click.echo(f"Monitoring: port {ports.monitor} of {settings.monitor_host}")
        if settings.workers == 1:
            run_on(settings, partial(_serve, ports))
        else:
            _supervise(settings, ports)


def server_of_this_process(system: System, ports: Ports | None = None) -> Server:
    server = Server(system, ports=ports)
    # Once it has shut down, uvicorn raises the signal again, which would leave the store open.
    for stop_signal in STOP_SIGNALS:
        signal.signal(stop_signal, lambda *_: server.stop())
    # The collector would walk everything loaded so far again and again, with calls waiting.
    gc.freeze()
    gc.set_threshold(20_000)
    return server


@contextmanager
def _sharing_limits(settings: Settings) -> Iterator[None]:
    """Of processes that count apart, each would allow the whole of every limit."""
    alone = settings.redis_url is None
    if alone and settings.workers > 1:
        raise invalid(_REDIS, "is needed for several workers", "Set it, or run one worker.")
    with backend_of(settings).serving(alone=alone) as is_allowed:
        if not is_allowed:
            problem = "is needed on every server of a store, and this store has another"
            raise invalid(_REDIS, problem, "Set it on both, or stop the other first.")
        yield


async def _serve(ports: Ports, system: System) -> None:
    server = server_of_this_process(system, ports)
    logger.info("Serving")
    await server.run()
    logger.info("Stopped")


def _supervise(settings: Settings, ports: Ports) -> None:
    # A store that cannot be opened stops the node here, and read models are built only once.
    run_on(settings, _announce_workers)
    workers = Workers(partial(_work, settings, ports), settings.workers)
    with TemporaryDirectory(prefix="countermand-metrics-") as folder:
        os.environ[FOLDER_VARIABLE] = folder
        try:
            workers.keep_running()
        finally:
            ports.close()  # Or connections would queue here after the workers had let go.
            # A worker gives its calls the grace, then its job.
            workers.stop(settings.drain_seconds + 2 * SHUTDOWN_GRACE_SECONDS)


def _announce_workers(system: System) -> None:
    logger.info("The store is ready for %d workers", system.settings.workers)


def _work(settings: Settings, ports: Ports) -> None:
    log_as_json()
    try:
        run_on(settings, partial(_serve, ports))
    except Exception:
        logger.exception("The worker failed")
        raise SystemExit(1) from None
