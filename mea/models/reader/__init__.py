"""Reading tables as people save them. A library splits each format; the model settles the rest."""

from mea.models.reader.expected import Expected, Use, expected_by
from mea.models.reader.table_file import TableFile

__all__ = ["Expected", "TableFile", "Use", "expected_by"]
