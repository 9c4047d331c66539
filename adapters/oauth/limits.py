"""The OAuth endpoints' rate limits."""

from countermand.adapters.web.addresses import address_of, network_of
from countermand.adapters.web.forms import AnyRequest
from countermand.adapters.web.services import Services
from countermand.application.limiter import Charge, Exceeded
from countermand.domain.access.connections import App
from countermand.domain.access.rates import DAY, HOUR, MINUTE
from countermand.domain.access.tokens import hash_of


class Limited(Exception):
    def __init__(self, exceeded: Exceeded) -> None:
        self.exceeded = exceeded


class OAuthLimits:
    """Each method charges one request, or raises Limited."""

    def __init__(self, services: Services, request: AnyRequest) -> None:
        self._services = services
        self._allowed = services.system.settings.oauth
        self._scope = request.scope
        self._address = address_of(request.scope)

    async def authorize(self) -> None:
        allowed = self._allowed.authorize_per_address
        await self._take(("authorizations per address", self._address, allowed, MINUTE))

    async def token(self, client_id: str) -> None:
        client = f"{self._address} {hash_of(client_id)}"
        await self._take(
            ("token requests per client", client, self._allowed.token_per_client, MINUTE),
            ("token requests per address", self._address, self._allowed.token_per_address, MINUTE),
        )

    async def revoke(self) -> None:
        allowed = self._allowed.revoke_per_address
        await self._take(("revocations per address", self._address, allowed, MINUTE))

    async def register(self, brand: App | None) -> None:
        """A hosted assistant registers for all its users, from a few addresses."""
        allowed = self._allowed
        if brand:
            holder = f"{brand.id} {network_of(self._scope)}"
            await self._take(("registrations per brand", holder, allowed.register_per_brand, HOUR))
        else:
            await self._take(
                ("registrations per address", self._address, allowed.register_per_address, HOUR),
                ("registrations", "", allowed.register_in_total, DAY),
            )

    async def _take(self, *limits: tuple[str, str, int, int]) -> None:
        connector = self._services.site.connector.name
        charges = [
            Charge(f"{connector} {what} {holder}", allowed, seconds, what)
            for what, holder, allowed, seconds in limits
        ]
        if exceeded := await self._services.limiter.take(charges):
            raise Limited(exceeded)
