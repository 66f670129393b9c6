"""What the services work with."""

from collections.abc import Callable
from dataclasses import dataclass

from memd.api.admin import DaemonView
from memd.core.protocols import Clock, Git, Model
from memd.core.settings import ModelSettings, Settings
from memd.core.versioning import OpenCheckout
from memd.learning.learning_state import LearningState
from memd.recall.semantic import Semantic
from memd.stale.pure.history import CodeHistory
from memd.store.contacts import Contacts
from memd.store.conversations import Conversations
from memd.store.faults import Faults
from memd.store.roots import Roots
from memd.store.spend import Spend
from memd.transfer.receipts import Receipts


@dataclass(frozen=True, slots=True)
class Store:
    roots: Roots
    settings: Callable[[], Settings]
    clock: Clock
    git: Git
    history: CodeHistory
    checkout: OpenCheckout
    faults: Faults
    conversations: Conversations
    contacts: Contacts
    semantic: Semantic
    spend: Spend
    imports: Receipts
    learning: LearningState
    make_model: Callable[[ModelSettings], Model]
    daemon: DaemonView
    unique: Callable[[], str]
    """The random end of a new id."""
