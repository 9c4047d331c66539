"""Rival runners on the store of a server whose own runner is kept out of it."""

import asyncio
from contextlib import AsyncExitStack

import pytest

from countermand.application.changes import jobs, leases
from countermand.application.changes.leases import lease_on
from countermand.domain.changes.leases import TERM, JobLeased, lease_stream
from tests.support.process import wait_until


@pytest.fixture
def job(world, assistant, monkeypatch):
    async def nothing_to_do(self):
        return []

    monkeypatch.setattr(jobs.Jobs, "_open", nothing_to_do)
    assistant.change("create_sales_report")
    (job,) = world.run(world.system.store.read(lambda view: view.jobs.open()))
    return job


@pytest.fixture
def holding(world, job):
    """A runner that has the lease and does no work."""
    stack = AsyncExitStack()
    yield lambda: world.run(stack.enter_async_context(lease_on(world.engine, job)))
    world.run(stack.aclose())


def is_free(world, job):
    async def attempt():
        async with lease_on(world.engine, job) as is_held:
            return is_held()

    return world.run(attempt())


def leases_of(world, job):
    read = world.system.store.read(lambda view: view.log.history(lease_stream(job.change)))
    return [recorded.event for recorded in world.run(read)]


def test_of_many_runners_one_does_the_work(world, assistant, job, monkeypatch):
    steps, step = [], jobs.Jobs._step
    monkeypatch.setattr(jobs.Jobs, "_step", lambda *given: steps.append(given[0]) or step(*given))

    async def race():
        await asyncio.gather(*(world.system.jobs.finish(job.change) for _ in range(5)))

    world.run(race())

    assert (len(set(steps)), len(leases_of(world, job))) == (1, 1)
    assert assistant.fetch(job.change)["status"] == "applied"


def test_a_lease_that_is_given_up_is_free_at_once(world, job):
    assert [is_free(world, job), is_free(world, job)] == [True, True]


def test_a_silent_runner_is_replaced_when_its_lease_ends(world, job, holding, monkeypatch):
    monkeypatch.setattr(leases, "RENEW_SECONDS", 3_600)
    assert (holding()(), is_free(world, job)) == (True, False)

    world.clock.now += TERM

    assert is_free(world, job)


def test_a_runner_that_was_replaced_stops(world, job, holding, monkeypatch):
    monkeypatch.setattr(leases, "RENEW_SECONDS", 0.01)
    is_held, stream = holding(), lease_stream(job.change)

    def take_over(transaction):
        transaction.latest([stream])
        transaction.record(stream, [JobLeased("another", transaction.now + TERM)])

    world.run(world.engine.transact(job.actor, take_over))

    wait_until(lambda: not is_held())
    assert leases_of(world, job)[-1].runner == "another"


def test_a_runner_keeps_its_lease_through_a_step_that_outlasts_it(world, job, holding, monkeypatch):
    monkeypatch.setattr(leases, "RENEW_SECONDS", 0.01)
    is_held = holding()

    world.clock.now += 10 * TERM
    wait_until(lambda: leases_of(world, job)[-1].until > world.clock.now)

    assert (is_held(), is_free(world, job)) == (True, False)
