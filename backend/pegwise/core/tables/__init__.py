"""The product's tables. Only the server writes them; every change needs a migration."""

from pegwise.core.tables.accounts import CredentialRow, UserRow
from pegwise.core.tables.attention import AlarmRow, NoticeRow, WebhookRow
from pegwise.core.tables.base import Base, now
from pegwise.core.tables.catalog import LightingRow, PartRow, PhotoRow
from pegwise.core.tables.cells import CellRow, WorkerRow
from pegwise.core.tables.jobs import JobFileRow, JobLogRow, JobPointRow, JobRow
from pegwise.core.tables.line import PlcRow, RequestRow
from pegwise.core.tables.outcomes import DemonstrationRow, RecipeInUseRow, RecipeRow, TrialRow
from pegwise.core.tables.production import PartSetupRow

__all__ = [
    "AlarmRow",
    "Base",
    "CellRow",
    "CredentialRow",
    "DemonstrationRow",
    "JobFileRow",
    "JobLogRow",
    "JobPointRow",
    "JobRow",
    "LightingRow",
    "NoticeRow",
    "PartRow",
    "PartSetupRow",
    "PhotoRow",
    "PlcRow",
    "RecipeInUseRow",
    "RecipeRow",
    "RequestRow",
    "TrialRow",
    "UserRow",
    "WebhookRow",
    "WorkerRow",
    "now",
]
