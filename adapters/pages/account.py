"""Signing in and out, changing a password, and accepting an invitation."""

from countermand.adapters.pages import sign_on
from countermand.adapters.pages.visit import HOME, WEB_APP, SignInNeeded, Visit, own_path
from countermand.adapters.web.addresses import address_of
from countermand.adapters.web.replies import AnyResponse
from countermand.application.access import invitations
from countermand.application.access.sessions import end_session
from countermand.application.access.users import set_password
from countermand.application.limiter import Charge
from countermand.domain.access.rates import MINUTE
from countermand.domain.access.tokens import hash_of
from countermand.domain.access.users import User
from countermand.domain.events import Actor
from countermand.domain.refusals import Reason, Refusal, invalid

THROTTLE_SECONDS = 15 * MINUTE


async def home(visit: Visit) -> AnyResponse:
    return visit.redirect(HOME)


async def sign_in_page(visit: Visit) -> AnyResponse:
    return visit.sign_in_form(own_path(visit.query.get("next")), "")


async def sign_in(visit: Visit) -> AnyResponse:
    email = (visit.form.get("email") or "").strip()
    after, links = own_path(visit.query.get("next")), bool(visit.form.get("links"))
    try:
        wrong = "That email and password do not match."
        await visit.sign_in(await _authenticate(visit, email, "password", wrong))
    except Refusal as refusal:
        return visit.sign_in_form(after, email, refusal, links=links)
    return await sign_on.begin(visit, visit.user.id) if links else visit.redirect(after)


async def sign_out(visit: Visit) -> AnyResponse:
    await end_session(visit.engine, visit.actor(), visit.secret)
    return visit.redirect("/sign-in", next=visit.form.get("next") or HOME)


async def password_page(visit: Visit) -> AnyResponse:
    return visit.page("password", email=visit.user.email, done=visit.query.get("done"))


async def change_password(visit: Visit) -> AnyResponse:
    user = visit.user
    try:
        await _authenticate(visit, user.email, "current", "That is not your current password.")
        changed = await set_password(visit.engine, visit.actor(), user, await new_password(visit))
    except Refusal as refusal:
        return visit.page("password", email=user.email, done=None, refusal=refusal)
    await visit.sign_in(changed)
    return visit.redirect("/settings/password", done="changed")


async def invitation_page(visit: Visit, refusal: Refusal | None = None) -> AnyResponse:
    secret = visit.query.get("key") or ""
    opened = await invitations.read_invitation(visit.engine, Actor(WEB_APP), secret)
    invitation = opened.invitation
    invited = await visit.engine.store.read(
        lambda view: view.access.user_with_email(invitation.email)
    )
    if invited and (visit.visitor is None or visit.visitor.id != invited.id):
        raise SignInNeeded
    return visit.page(
        "invitation",
        invitation=invitation,
        workspace=opened.workspace,
        leaves_site=visit.services.provider is not None,
        is_new=not invited,
        refusal=refusal,
    )


async def accept_invitation(visit: Visit) -> AnyResponse:
    secret, name = visit.query.get("key") or "", visit.form.get("name")
    actor = visit.actor() if visit.visitor else Actor(WEB_APP)
    await invitations.read_invitation(visit.engine, actor, secret)  # Before any costly hashing.
    try:
        password_hash = await new_password(visit) if name or visit.form.get("password") else None
        user = await invitations.accept(visit.engine, actor, secret, name, password_hash)
    except Refusal as refusal:
        return await invitation_page(visit, refusal)
    if user.id != actor.user:  # Renewing a session would carry it past a reset made meanwhile.
        await visit.sign_in(user)
    return visit.redirect(HOME, done="joined")


async def _authenticate(visit: Visit, email: str, field: str, if_wrong: str) -> User:
    """Attempts are charged first and refunded on success, so that parallel guesses count too."""
    services, address = visit.services, address_of(visit.request.scope)
    user = await visit.engine.store.read(lambda view: view.access.user_with_email(email))
    account = user.id if user else hash_of(email.casefold())
    # The tight limit is per address, so that one stranger cannot lock a person out.
    charges = [
        Charge(f"sign-in {holder}", allowed, THROTTLE_SECONDS, "failed sign-ins")
        for holder, allowed in ((f"{account} {address}", 5), (address, 50), (account, 50))
    ]
    await visit.charge(*charges)
    try:
        matches = await services.system.passwords.matches(
            user.password_hash if user else None, visit.form.get(field) or ""
        )
    except Refusal:  # The server could not check it, so it was no guess.
        await services.limiter.give_back(charges)
        raise
    if user is None or not matches:
        raise Refusal(Reason.INVALID_INPUT, if_wrong, "Try again.")
    await services.limiter.give_back(charges)
    return user


async def new_password(visit: Visit) -> str:
    password = visit.form.get("password") or ""
    if password != visit.form.get("again"):
        raise invalid("password", "the two entries differ")
    return await visit.services.system.passwords.hash(password)
