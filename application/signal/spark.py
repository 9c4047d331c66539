"""Asking the workspace's connected list of companies, before Prospect Spark is planned."""

from countermand.application.kit import Call, listed_companies, reading
from countermand.domain.signal.spark import Spark, SparkAndFinds, search_terms, with_finds


async def look_up_companies(call: Call, inputs: Spark) -> SparkAndFinds:
    listed = await listed_companies(call, search_terms(inputs))
    now = call.engine.clock()
    return await call.engine.store.read(
        lambda view: with_finds(inputs, listed, reading(call.lens(view), now)), is_long=True
    )
