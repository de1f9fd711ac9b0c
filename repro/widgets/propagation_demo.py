"""Step through asymmetric propagation on a 2-D example."""

import io
from functools import lru_cache

import ipywidgets

from repro.experiments.niu import plots, toy

PICKS = 3 * toy.BATCH_SIZE


class PropagationDemo(ipywidgets.VBox):
    """Sliders for the pick, for c and for the radius, above the four steps of that pick."""

    def __init__(self) -> None:
        self.pick = ipywidgets.IntSlider(1, 1, PICKS, description="pick", continuous_update=False)
        self.c = ipywidgets.FloatSlider(
            0.9, min=0.1, max=1, step=0.05, description="c", continuous_update=False
        )
        self.radius = ipywidgets.FloatLogSlider(
            0.25, base=2, min=-6, max=1, step=1, description="radius", continuous_update=False
        )
        self.picture = ipywidgets.Image(layout={"max_width": "100%", "width": "820px"})
        sliders = [self.pick, self.c, self.radius]
        super().__init__([ipywidgets.HBox(sliders, layout={"flex_flow": "row wrap"}), self.picture])
        for slider in sliders:
            slider.observe(self._draw, "value")
        self._draw()

    def _draw(self, _change: object = None) -> None:
        step = _steps(PICKS, self.radius.value, self.c.value)[self.pick.value - 1]
        png = io.BytesIO()
        plots.four_steps(step).savefig(png, format="png", dpi=100)
        self.picture.value = png.getvalue()


_steps = lru_cache(toy.steps)
