"""A teaching widget: FBoost beside VBoost, a round at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO

import ipywidgets as widgets
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image, ImageOps
from sklearn.metrics import precision_recall_curve
from sklearn.model_selection import train_test_split

from repro.boosting import FBoost, VBoost
from repro.boosting.base import Matrix
from repro.datasets.collection import Collection
from repro.experiments.metrics import average_precision

POSITIVE, NEGATIVE = "#0072b2", "#d55e00"
HARDEST = 8
_TILE = (112, 84)


@dataclass(frozen=True)
class History:
    """One fit. Entry r of each list is the state after r rounds."""

    rules: list[str]
    weights: list[np.ndarray]
    training_errors: list[int]
    test_scores: list[np.ndarray]


class BoostingDemo(widgets.VBox):
    """Boosts on half of a collection to find the rows `positives`, and ranks the other half."""

    def __init__(
        self,
        photos: Collection,
        X: Matrix,
        positives: Sequence[int],
        name: str = "positives",
        rounds: int = 40,
    ):
        self.photos, self.name = photos, name
        self.relevant = np.isin(np.arange(len(photos)), positives)
        self.train, self.test = train_test_split(
            np.arange(len(photos)), test_size=0.5, random_state=0, stratify=self.relevant
        )
        self.histories = {
            type(model).__name__: self._fit(model, X) for model in (FBoost(rounds), VBoost(rounds))
        }

        self.round = widgets.IntSlider(1, 0, rounds, description="Round", continuous_update=False)
        self.round.layout.flex = "1"
        self.back, self.forward = widgets.Button(description="Back"), widgets.Button(description="Next round")
        self.back.on_click(lambda _: self._step(-1))
        self.forward.on_click(lambda _: self._step(1))
        self.picture = widgets.Image(format="png", layout={"max_width": "100%", "object_fit": "contain"})
        self.round.observe(self._draw, "value")
        self._draw()
        controls = widgets.HBox([self.back, self.forward, self.round], layout={"flex_flow": "row wrap"})
        super().__init__([controls, self.picture], layout={"max_width": "1000px"})

    def figure(self, round_: int) -> Figure:
        """Both learners after this many rounds; one that has stopped keeps its last state."""
        figure = Figure(figsize=(10, 8))
        grid = figure.subplots(3, 2, height_ratios=[1, 1.15, 1.2])
        figure.subplots_adjust(left=0.075, right=0.98, bottom=0.06, top=0.92, hspace=0.38, wspace=0.2)
        for column, (learner, history) in zip(grid.T, self.histories.items(), strict=True):
            shown = min(round_, len(history.rules) - 1)
            heading = f"{learner}, round {shown}{' (its last)' if shown < round_ else ''}"
            column[0].set_title(
                f"{heading}: {history.training_errors[shown]} training errors\n{history.rules[shown]}",
                size=11,
            )
            self._draw_weights(column[0], history.weights[shown])
            self._draw_hardest(column[1], history.weights[shown])
            self._draw_curve(column[2], history.test_scores[shown], history.test_scores[max(shown - 1, 0)])
        return figure

    def _fit(self, model: FBoost | VBoost, X: Matrix) -> History:
        rows, y = X[self.train], self.relevant[self.train]
        model.fit(rows, y)
        return History(
            ["No rule yet", *(_describe(model, number) for number in range(len(model.signs_)))],
            list(model.staged_sample_weights(rows, y)),
            [
                int(y.sum()),
                *(int(((scores > 0) != y).sum()) for scores in model.staged_decision_function(rows)),
            ],
            [np.zeros(len(self.test)), *model.staged_decision_function(X[self.test])],
        )

    def _step(self, by: int) -> None:
        self.round.value += by

    def _draw(self, _change: object = None) -> None:
        png = BytesIO()
        self.figure(self.round.value).savefig(png, dpi=100)
        self.picture.value = png.getvalue()
        self.back.disabled, self.forward.disabled = self.round.value == 0, self.round.value == self.round.max

    def _draw_weights(self, axes: Axes, weights: np.ndarray) -> None:
        y, relative = self.relevant[self.train], weights * len(weights)
        for members, color, marker, label in ((~y, NEGATIVE, ".", "others"), (y, POSITIVE, "^", self.name)):
            label = f"{label}: {weights[members].sum():.0%} of the weight"
            axes.plot(
                np.flatnonzero(members), relative[members], marker, color=color, markersize=4, label=label
            )
        axes.set(yscale="log", ylim=(1e-3, 30 * len(weights)), xticks=[], ylabel="Weight over the mean")
        axes.set_xlabel("Training pictures")
        axes.minorticks_off()
        for text in axes.legend(loc="upper center", ncols=2, fontsize=8, frameon=False).get_texts():
            text.set_parse_math(False)

    def _draw_hardest(self, axes: Axes, weights: np.ndarray) -> None:
        width, height = _TILE[0] + 10, _TILE[1] + 26
        sheet = Image.new("RGB", (width * HARDEST // 2, height * 2), "white")
        for place, member in enumerate(np.argsort(-weights, kind="stable")[:HARDEST]):
            row = self.train[member]
            color, kind = (POSITIVE, "yes") if self.relevant[row] else (NEGATIVE, "no")
            tile = ImageOps.pad(Image.fromarray(self.photos.image(row, 128)), _TILE, color="white")
            left, top = width * (place % (HARDEST // 2)), height * (place // (HARDEST // 2))
            sheet.paste(ImageOps.expand(tile, 3, color), (left, top))
            axes.text(
                left + width / 2, top + height - 6, f"{kind}, {weights[member]:.1%}", ha="center", size=8
            )
        axes.imshow(sheet)
        axes.set_title("The hardest pictures, with their labels and weights", size=10)
        axes.axis("off")

    def _draw_curve(self, axes: Axes, scores: np.ndarray, before: np.ndarray) -> None:
        y = self.relevant[self.test]
        for ranking, color, label in ((before, "0.75", "a round earlier"), (scores, "black", "now")):
            precision, recall, _ = precision_recall_curve(y, ranking)
            axes.step(recall, [*precision[:-1], precision[-2]], where="post", color=color, label=label)
        axes.set(xlim=(0, 1), ylim=(0, 1.04), xlabel="Recall", ylabel="Precision")
        axes.set_title(f"Ranking the unseen half: {average_precision(y, scores):.1%} area", size=10)
        axes.legend(loc="lower left", fontsize=8, frameon=False)


def _describe(model: FBoost | VBoost, number: int) -> str:
    threshold, rises = model.thresholds_[number], model.signs_[number] > 0
    tested = f"feature {model.directions_[number]}" if isinstance(model, FBoost) else "cosine to the axis"
    if np.isfinite(threshold):
        rule = f"Yes if {tested} {'>' if rises else '≤'} {threshold:.3g}"
    else:
        rule = f"Always {'yes' if rises else 'no'}"
    return f"{rule}; weighted error {model.estimator_errors_[number]:.1%}"
