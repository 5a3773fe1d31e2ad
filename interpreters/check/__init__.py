"""Check that two modules compute the same.

Each graph is run once on symbols, which gives a *trace*: a *term* for each value, and an *event*
for each effect. Two traces agree if they have the same inputs, outputs and effects, and if the
second keeps every order among effects that the first has.

- `tracing/` makes the trace of a graph.
- `comparing/` pairs the events of two traces, and shows by their structure that terms are equal.
- `sampling/` runs both graphs, and tries the slices whose structure differs on random values.

The modules beside these hold what all three speak of.
"""

from .checker import Checker as Checker
from .checker import check
from .report import Report, Verdict

__all__ = ["Report", "Verdict", "check"]
