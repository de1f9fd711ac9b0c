"""Samplers by name. A new one is a file with one function, and a line here."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from repro.feedback.samplers import asymmetric, exact, klr_bmal, quire, simple, svm_al


class Sampler(NamedTuple):
    """`pick(state, count)` returns `count` distinct available rows; there are always that many."""

    pick: Callable[..., Sequence[int]]
    ranker: str


SAMPLERS = {
    "exact": Sampler(exact.teach, "exact"),
    "asymmetric": Sampler(asymmetric.asymmetric, "svm"),
    "asymmetric_literal": Sampler(partial(asymmetric.asymmetric, radius=None), "svm"),
    "svm_al": Sampler(svm_al.svm_al, "svm"),
    "svm_al_div": Sampler(svm_al.svm_al_div, "svm"),
    "klr_bmal": Sampler(klr_bmal.klr_bmal, "svm"),
    "quire": Sampler(quire.quire, "svm"),
    "margin": Sampler(simple.margin, "logistic"),
    "top": Sampler(simple.top, "exact"),
    "random": Sampler(simple.random, "exact"),
}
