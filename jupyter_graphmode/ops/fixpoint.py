"""Inference runs in rounds, until one learns nothing new about the whole region."""

from collections.abc import Hashable
from typing import Any


class Fixpoint:
    is_reached = True  # as far as the round in hand has got

    def infer_again(self) -> None:
        """What has been typed so far did not know something that it should have."""
        self.is_reached = False

    def learn(self, facts: set[Any], *new: Hashable) -> None:
        if not facts.issuperset(new):
            facts.update(new)
            self.infer_again()
