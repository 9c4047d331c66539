"""What an operator did about the log's proof. Only the audit trail reads these events."""

from countermand.domain.events import Event


class KeyRotated(Event, frozen=True):
    topic = "log.key_rotated/1"
    concerns_every_workspace = True
    public_key: str

    @property
    def summary(self) -> str:
        return f"Put the key {self.public_key} into use."


class LogAccepted(Event, frozen=True):
    """The operator had the log signed as it stood, and its earlier checkpoints set aside."""

    topic = "log.accepted/1"
    why: str

    @property
    def summary(self) -> str:
        return f"The log was accepted as it stood: {self.why}"


ProofEvent = KeyRotated | LogAccepted
