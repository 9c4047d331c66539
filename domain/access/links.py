"""An emailed link's stream, named after the hash of its secret.

The secret is made as the email is sent and is kept nowhere, so holding it proves the address.
"""

from countermand.domain.access.tokens import hash_of
from countermand.domain.events import Event, Recorded


class LinkEmailed(Event, frozen=True):
    topic = "link.emailed/1"
    is_bookkeeping = True
    about: str
    """The invitation or the reset that it opens, which decides how long it is good."""


def link_stream(secret: str) -> str:
    return f"link:{hash_of(secret)}"


def evolve(about: str | None, recorded: Recorded) -> str | None:
    return recorded.event.about if isinstance(recorded.event, LinkEmailed) else about
