"""An amount with its currency. The two are stored as one value, so no undo can part them."""

from decimal import Decimal
from typing import NamedTuple, Self


class Money(NamedTuple):
    amount: Decimal
    currency: str

    @classmethod
    def parse(cls, stored: str) -> Self:
        amount, currency = stored.split(" ")
        return cls(Decimal(amount), currency)

    @property
    def figure(self) -> str:
        """The amount with two decimal places, or as many more as it needs."""
        whole, _, fraction = f"{self.amount:f}".partition(".")
        return f"{whole}.{fraction.rstrip('0'):0<2}"

    def __str__(self) -> str:
        return f"{self.figure} {self.currency}"
