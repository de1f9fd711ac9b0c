"""The constants of the `exact` method. `constants.ipynb` tries other values of each on development data."""

from typing import NamedTuple


class ExactSettings(NamedTuple):
    """To try others, rank by `functools.partial(exact, noise=0.1)`, or `tune` with `ranker__noise`."""

    # The kernel
    bias: float = 0.5  # the constant coordinate that is added before rows get unit length
    decay: float = 2.0  # per median distance
    graph_share: float = 0.05
    anchors: int = 1024
    components: int = 64
    diffusion_time: float = 40
    # The model
    papers_kernel: bool = False  # in place of all the above, on the features as they are
    prior_mean: float = -1.0
    noise: float = 0.04
    doubt_slope: float = 4.0  # log odds for each deviation of a label's prediction; 0 doubts nothing
    discount_from: float = 0.75  # Below this chance of being wrong, a label counts in full.
    second_look: float = 0.2  # the chance of being wrong from which an answer is offered again
    # The regions, where pictures have them
    region_share: float = 0.65  # of a picture's score; the rest is the whole picture's
    region_ridge: float = 2.0
    point_weight: float = 0.5  # what a point adds to a region's merit, which is 1 for the model's favourite
    early_weight: float = 2.0  # the same again, divided by the number of relevant pictures
    # The picks
    shortlist: int = 96
    doubt_width: float = 0.5  # in posterior deviations from the boundary
    grid_doubt_width: float = 0.8  # The boundary will have moved by the end of a grid.
    expected_no: float = 0.7  # how far the mean moves towards "no" between the picks of a grid

    @property
    def kernel(self) -> tuple:
        """The fields that the kernel depends on."""
        return self[: self._fields.index("papers_kernel")]
