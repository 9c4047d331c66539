"""A connector at its public address."""

from dataclasses import dataclass

from countermand.application.connector import Connector


@dataclass(frozen=True)
class Site:
    connector: Connector
    origin: str
    """Scheme, host and port, with no slash after them."""
    brand: str

    @property
    def title(self) -> str:
        return f"{self.brand} {self.connector.title}"

    @property
    def slug(self) -> str:
        return "-".join([*self.brand.lower().split(), self.connector.name])

    @property
    def mcp_url(self) -> str:
        return f"{self.origin}/mcp"

    def challenge(self, error: str | None = None, description: str | None = None) -> str:
        """The value of WWW-Authenticate (RFC 6750 §3, RFC 9728 §5.1)."""
        challenge = (
            f'Bearer resource_metadata="{self.origin}/.well-known/oauth-protected-resource/mcp",'
            f' scope="{" ".join(self.connector.scopes)}"'
        )
        details = {"error": error, "error_description": description}
        return challenge + "".join(
            f', {name}="{value}"' for name, value in details.items() if value
        )
