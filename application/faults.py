"""Failures of the server's own, which a caller is told of only by a reference."""

import logging
import secrets

logger = logging.getLogger(__name__)


def report(what: str, error: BaseException) -> str:
    """Logs the error, and returns the words that lead an operator to that entry."""
    reference = secrets.token_hex(6)
    words = f"reference {reference}"
    logger.error("%s failed (%s)", what, words, exc_info=error, extra={"reference": reference})
    return words
