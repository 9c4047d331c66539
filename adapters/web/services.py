"""What one site's handlers work with."""

from datetime import timedelta
from typing import TYPE_CHECKING

from countermand.adapters.bootstrap import System
from countermand.adapters.monitoring.metrics import Metrics
from countermand.adapters.web.site import Site
from countermand.application.access.clients import Clients, Documents
from countermand.application.access.grants import Grants
from countermand.application.gateway import Gateway
from countermand.application.limiter import Limiter

if TYPE_CHECKING:
    from countermand.adapters.oidc import Provider

SIGN_ON_CALLBACK = "/sign-on/callback"


class Services:
    def __init__(
        self, system: System, site: Site, limiter: Limiter, documents: Documents, metrics: Metrics
    ) -> None:
        engine, connector, settings = system.engine, site.connector, system.settings
        self.system = system
        self.engine = engine
        self.site = site
        self.limiter = limiter
        self.metrics = metrics
        self.gateway = Gateway(engine, connector, limiter, site.origin)
        self.clients = Clients(engine, connector, documents, settings.app_schemes)
        self.grants = Grants(engine, connector, timedelta(seconds=settings.refresh_grace_seconds))
        self.provider: Provider | None = None
        if settings.oidc:
            from countermand.adapters import oidc  # Slow to import.

            self.provider = oidc.Provider(settings.oidc, site.origin + SIGN_ON_CALLBACK)
