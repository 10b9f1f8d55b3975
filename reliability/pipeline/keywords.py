"""Gives a public function the signature and the parameter docs of a set of options.

The function is written to take the set as one object. Its callers, their editors and their type
checkers see the set's fields as its parameters.
"""

import inspect
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import MISSING
from functools import cache, wraps
from types import NoneType
from typing import Any, Literal, ParamSpec, Protocol, TypeVar, cast, get_origin, overload

from threadpoolctl import ThreadpoolController

from reliability.core.options import Declaration, Options, declarations, names_of
from reliability.readers.content import reading_once

P = ParamSpec("P")
Given = TypeVar("Given", bound=Options)
Returned = TypeVar("Returned")
Returned_co = TypeVar("Returned_co", covariant=True)

_TYPE_WORDS = {Iterable: "list", Mapping: "dict", Sequence: "matrix", Callable: "callable"}
_RETURNS = "Returns\n-------\n"


class SourcesFunction(Protocol[P, Returned_co]):
    """`f(*sources, **options)`. The types cannot say that at once, hence a form per number."""

    @overload
    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Returned_co: ...

    @overload
    def __call__(self, a: Any, /, *args: P.args, **kwargs: P.kwargs) -> Returned_co: ...

    @overload
    def __call__(self, a: Any, b: Any, /, *args: P.args, **kwargs: P.kwargs) -> Returned_co: ...

    @overload
    def __call__(self, a: Any, b: Any, c: Any, /, *more: Any, **kwargs: Any) -> Returned_co: ...


def takes(
    arguments: Callable[P, Given],
) -> Callable[[Callable[[Given], Returned]], Callable[P, Returned]]:
    """Make `f(arguments)` a function whose parameters are the fields of `arguments`."""

    def decorate(function: Callable[[Given], Returned]) -> Callable[P, Returned]:
        signature = _signature(function, arguments)

        @wraps(function)
        def public(*args: P.args, **kwargs: P.kwargs) -> Returned:
            cast(Any, arguments).require_accepted(kwargs)
            signature.bind(*args, **kwargs)  # so that a TypeError does not name our class
            with reading_once(), _one_blas_thread():
                return function(arguments(*args, **kwargs))

        return _described(public, arguments, signature, _parameter_docs(arguments))

    return decorate


def takes_sources(
    options: Callable[P, Given], name: str, doc: str
) -> Callable[[Callable[[Sequence[Any], Given], Returned]], SourcesFunction[P, Returned]]:
    """Make `f(sources, options)` a function of `*name`, described by `doc`, and of the options."""

    def decorate(function: Callable[[Sequence[Any], Given], Returned]) -> Any:
        keywords = _signature(function, options)
        first = inspect.Parameter(name, inspect.Parameter.VAR_POSITIONAL, annotation=Any)
        signature = keywords.replace(parameters=[first, *keywords.parameters.values()])
        make: Callable[..., Given] = options

        @wraps(function)
        def public(*sources: Any, **kwargs: Any) -> Returned:
            cast(Any, options).require_accepted(kwargs)
            signature.bind(**kwargs)
            with reading_once(), _one_blas_thread():
                return function(sources, make(**kwargs))

        parameters = [_entry(f"*{name}", doc), *_parameter_docs(options)]
        return _described(public, options, signature, parameters)

    return decorate


def _signature(function: Callable[..., Any], arguments: Any) -> inspect.Signature:
    return inspect.Signature(
        _declared_parameters(arguments), return_annotation=function.__annotations__["return"]
    )


def _declared_parameters(arguments: Any) -> list[inspect.Parameter]:
    declared = names_of(arguments)
    return [p for p in inspect.signature(arguments).parameters.values() if p.name in declared]


def _described(
    function: Any, arguments: Any, signature: inspect.Signature, parameters: list[str]
) -> Any:
    summary, returns, rest = (inspect.getdoc(function) or "").partition(_RETURNS)
    function.__doc__ = f"{summary}Parameters\n----------\n{''.join(parameters)}\n{returns}{rest}\n"
    function.__signature__ = signature
    function.arguments = arguments
    function.__annotations__ = {
        **{name: parameter.annotation for name, parameter in signature.parameters.items()},
        "return": signature.return_annotation,
    }
    return function


def _parameter_docs(arguments: Any) -> list[str]:
    declared = {option.name: option for option in declarations(arguments)}
    return [
        _entry(parameter.name + _type_words(declared[parameter.name]), declared[parameter.name].doc)
        for parameter in _declared_parameters(arguments)
    ]


def _entry(heading: str, doc: str) -> str:
    return f"{heading}\n{textwrap.fill(doc, 88, initial_indent='    ', subsequent_indent='    ')}\n"


def _type_words(option: Declaration) -> str:
    """What follows a parameter's name in numpydoc: its types or choices, and its default."""
    kinds = []
    for kind in option.alternatives:
        origin = get_origin(kind) or kind
        if origin is Literal:
            kinds.append("{" + ", ".join(f'"{word}"' for word in option.choices) + "}")
        elif origin is not NoneType:
            kinds.append("object" if origin is Any else _TYPE_WORDS.get(origin, origin.__name__))
    words = " : " + " or ".join(kinds)
    if option.default is MISSING:
        return words
    if option.default is None or callable(option.default):
        return f"{words}, optional"
    return f"{words}, default {option.default!r}".replace("'", '"')


def _one_blas_thread() -> Any:
    """Our products are small. More threads would mostly wait, on the cores that reading needs."""
    return _thread_pools().limit(limits=1, user_api="blas")


_thread_pools = cache(ThreadpoolController)
