"""Other places than Howe's 2.5 deviations to cut the Tieu-Viola features."""

from repro.features.scaling import DeviationCut


class LooseCut(DeviationCut):
    deviations = 2.0


class StrictCut(DeviationCut):
    """Tieu and Viola put their method's success down to values this far out."""

    deviations = 4.0
