"""The public API for writing a connector. Nothing outside it is promised to stay."""

from countermand.application.kit import *  # noqa: F403
from countermand.domain.kit import *  # noqa: F403
