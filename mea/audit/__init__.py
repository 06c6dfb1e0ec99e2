"""Every check of a whole model, as one report. docs/audit.md describes them."""

from mea.audit.audit import Audit, run_audit
from mea.operations.flags import Flag

__all__ = ["Audit", "Flag", "run_audit"]
