"""Samplers, which choose the rows to ask about. A name is shorthand for one of these functions."""

import inspect
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, get_origin

lazy from pydantic import TypeAdapter, ValidationError

from repro.errors import ReproError, look_up
from repro.feedback.samplers import asymmetric, exact, klr_bmal, quire, simple, svm_al
from repro.feedback.state import Sampler, name_of

SAMPLERS: dict[str, Sampler] = {
    "exact": exact.teach,
    "asymmetric": asymmetric.asymmetric,
    "asymmetric_literal": partial(asymmetric.asymmetric, radius=None),
    "svm_al": svm_al.svm_al,
    "svm_al_div": svm_al.svm_al_div,
    "klr_bmal": klr_bmal.klr_bmal,
    "quire": quire.quire,
    "quire_propagation": quire.quire_propagation,
    "margin": simple.margin,
    "top": simple.top,
    "random": simple.random,
}


def as_sampler(sampler: str | Sampler, options: Mapping[str, Any] | None = None) -> Sampler:
    """From a name or a function. An option must be one of its parameters, within any `Annotated` range."""
    function = look_up(SAMPLERS, sampler, "sampler") if isinstance(sampler, str) else sampler
    if not callable(function) or isinstance(function, type):
        raise ReproError(f"A sampler is a name, or a function of a state and a count, not {sampler!r}.")
    if not options:
        return function
    parameters = dict([*inspect.signature(function).parameters.items()][2:])
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    for option, value in options.items():
        if option in parameters or not takes_any:
            name = sampler if isinstance(sampler, str) else name_of(function)
            _check(look_up(parameters, option, f"{name} option"), value)
    return partial(function, **options)


def _check(parameter: inspect.Parameter, value: Any) -> None:
    if get_origin(parameter.annotation) is Annotated:
        try:
            plain = value.item() if hasattr(value, "item") else value
            TypeAdapter(parameter.annotation).validate_python(plain, strict=True)
        except ValidationError as error:
            raise ReproError(f"Bad option {parameter.name}={value!r}: {error.errors()[0]['msg']}.") from None
