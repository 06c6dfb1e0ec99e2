"""A chart of counted rates."""

from collections.abc import Collection

from mea.metrics.rate import Rate
from mea.rendering import charts


def rates_chart(title: str, rates: Collection[tuple[str, Rate]]) -> "charts.Figure | None":
    """A bar for each, with its interval."""
    shares = [(name, rate.share if rate.rows else None) for name, rate in rates]
    return charts.shares(title, shares, [rate.estimate for _, rate in rates])
