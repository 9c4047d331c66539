"""Failures of the server's own, which a caller is told of only by a reference."""

import logging
import secrets

from countermand.domain.refusals import Refusal

logger = logging.getLogger(__name__)


def report(what: str, error: BaseException) -> str:
    """Logs the error, and returns the words that lead an operator to that entry."""
    reference = secrets.token_hex(6)
    words = f"reference {reference}"
    logger.error("%s failed (%s)", what, words, exc_info=error, extra={"reference": reference})
    return words


def report_wait(what: str, error: Exception) -> None:
    """For a background loop that will try again. A refusal explains itself without a traceback."""
    logger.warning("%s: %s", what, error, exc_info=None if isinstance(error, Refusal) else error)
