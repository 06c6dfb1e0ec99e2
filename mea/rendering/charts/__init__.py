"""The chart that goes with a finding."""

from plotly import graph_objects as go

from mea.rendering.charts import groups, inputs
from mea.results import Finding


def chart(finding: Finding) -> go.Figure | None:
    return (groups if finding.is_computed else inputs).chart(finding)
