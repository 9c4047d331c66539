"""A small fictional sales book for the demo."""

from datetime import timedelta
from decimal import Decimal
from itertools import cycle

from countermand.domain.kit import Create, Money, Plan, Records, new_record
from countermand.domain.signal.kinds import ACCOUNT, CONTACT, DEAL
from countermand.domain.signal.stages import default_pipeline, stages_of

_ACCOUNTS = [
    ("Alder Freight", "Logistics", "Rotterdam", "Ada Example"),
    ("Birch Clinics", "Healthcare", "Leeds", "Ben Sample"),
    ("Cedar Robotics", "Manufacturing", "Osaka", "Cleo Placeholder"),
    ("Dogwood Schools", "Education", "Austin", "Dev Specimen"),
    ("Elm Outfitters", "Retail", "Melbourne", "Eli Fictional"),
]
_OFFERS = [("pilot", 4_500), ("rollout", 36_000), ("renewal", 12_000)]


def sample_data(records: Records) -> Plan:
    stages = cycle(stages_of(default_pipeline(records).id, records))
    steps: list[Create] = []

    def add(step: Create, **values: str) -> str:
        steps.append(Create(step.id, {**step.values, **values}))
        return step.id

    for number, (company, industry, location, person) in enumerate(_ACCOUNTS, start=1):
        domain = f"{company.split()[0].lower()}.example"
        about = {"name": company, "industry": industry, "location": location, "website": domain}
        account = add(new_record(ACCOUNT, about, records))
        who = {"name": person, "email": f"{person.split()[0].lower()}@{domain}"}
        contact = add(new_record(CONTACT, who, records), account=account)
        for offer, price in _OFFERS:
            stage = next(stages)
            days = len(steps) * (3 if stage.get("status") == "open" else -3)
            add(
                new_record(DEAL, {"name": f"{company} {offer}"}, records),
                amount=str(Money(Decimal(price + 250 * number), records.currency)),
                stage=stage.id,
                account=account,
                contact=contact,
                close_date=(records.now + timedelta(days)).date().isoformat(),
            )
    return Plan(steps)
