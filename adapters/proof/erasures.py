"""Only a holder of the key may erase, since an erasure can put anything in an event's place.

A checkpoint is signed only over erasures that pass, so it vouches for all that it covers. They need
no check again, by an auditor or after their key has been retired.
"""

from collections.abc import Collection
from itertools import product
from typing import NamedTuple

from countermand.adapters.keys import is_signed_by
from countermand.adapters.store import chain, codec
from countermand.adapters.store.chain import ChainBroken
from countermand.adapters.store.codec import StoredRow


class ErasureCheck(NamedTuple):
    trusted: Collection[str]
    signed_up_to: int

    def passed(self, row: StoredRow) -> StoredRow:
        position, stream, version, *_ = row
        if position > self.signed_up_to and (erasure := chain.erasure_in(row)):
            proof = codec.proof_of(row)
            said = erasure.statement(proof.workspace if proof else None, stream, version)
            pairs = product(self.trusted, erasure.signatures)
            if not any(is_signed_by(key, signature, said) for key, signature in pairs):
                edited = ", ".join(sorted({each.stream for each in erasure.remains})[:3])
                problem = f"is an erasure from {edited} that was not made with the store's key."
                raise ChainBroken(f"{chain.named(row)} {problem}")
        return row
