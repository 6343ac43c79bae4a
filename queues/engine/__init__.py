"""The only writer of item state and counters. Work inside `locked`, and hand its ledger on."""

from queues.engine.ledger import STEP, Ledger
from queues.engine.locks import locked

__all__ = ["STEP", "Ledger", "locked"]
