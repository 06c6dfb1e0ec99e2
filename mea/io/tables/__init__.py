"""Reading tables as people save them. A library splits each format; the model settles the rest."""

from mea.io.tables.chunk import Chunk
from mea.io.tables.expected import Expected, Use, expected_by
from mea.io.tables.table_file import TableFile

__all__ = ["Chunk", "Expected", "TableFile", "Use", "expected_by"]
