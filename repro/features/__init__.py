"""Pictures to vectors: `extract` for a collection, and a plain function per feature for one picture."""

from repro.features.extraction import Index, extract, index
from repro.features.registry import FEATURES, Feature

__all__ = ["FEATURES", "Feature", "Index", "extract", "index"]

# Each registered function is also `features.<name>`, in place of the module that defines it.
globals().update({name: feature.compute for name, feature in FEATURES.items()})
