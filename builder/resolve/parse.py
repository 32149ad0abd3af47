"""Checking a request against the matrix, which gives a query; and the way back."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from builder.credentials import is_allowed, variable_is_secret
from builder.errors import BadInput
from builder.matrix import Matrix
from builder.matrix.cards import find_card
from builder.model.machine import Card
from builder.model.query import Query
from builder.model.recipe import Extras
from builder.redact import redact
from builder.request import Request
from builder.resolve.extras import split_frameworks
from builder.resolve.specs import EXAMPLES, DeviceHints, known_names, parse_cuda, parse_specs

MAX_CHARACTERS = 2000


def parse_request(request: Request, matrix: Matrix, extras: Extras | None = None) -> Query:
    """Check a request. `extras` are what its files and packages amount to, where those have been read."""
    _check_text(request)
    extras = extras or Extras(packages=request.packages, apt=request.apt)
    primary = [name for name, (framework, _, _) in known_names(matrix).items() if framework in matrix.primary]
    among_extras, extras = split_frameworks(extras, primary)
    extras = replace(extras, build_variables=_build_variables(request.build_env, request.allowed_secrets))
    for package in extras.apt:
        if re.search(r"[\s,]", package):
            raise BadInput(f"{package!r} is not one Debian package. Give each by itself, as in --apt git --apt curl.")

    hints = DeviceHints(gpu="--gpu" if request.gpu else None, cpu="--cpu" if request.cpu else None)
    specs = parse_specs(matrix, [*request.specs, *among_extras], hints)
    if request.cuda is not None:
        hints.add(parse_cuda(request.cuda), f"--cuda {request.cuda}")
    toolkit = hints.toolkit()

    any_card = request.card is not None and request.card.strip().lower() == "any"
    card: Card | None = None
    about_card: tuple[str, ...] = ()
    if request.card is not None and not any_card:
        card, about_card = find_card(matrix, request.card)
    driver = None if request.driver is None else _driver(request.driver)
    python = None if request.python is None else _python(request.python, hints.warnings)
    if hints.cpu and (card or driver):
        card, driver, about_card = None, None, ("--card and --driver play no part in a CPU image.",)

    gpu = bool(hints.gpu or card or driver)
    return Query(
        specs=specs,
        gpu=gpu,
        python=python,
        cuda=toolkit,
        card=card,
        driver=driver,
        any_card=any_card and gpu,
        warnings=(*hints.warnings, *about_card),
        extras=extras,
        as_of=None if request.as_of is None else _date(request.as_of),
        request=request,
    )


def parse_options(request: Request, matrix: Matrix) -> Query:
    """Check a request without its files and packages. It need name no framework, since those may."""
    stand_in = (next(iter(matrix.frameworks)),)
    query = parse_request(replace(request, specs=request.specs or stand_in), matrix, Extras(apt=request.apt))
    return query if request.specs else replace(query, specs=())


def to_request(query: Query, matrix: Matrix) -> Request:
    """Return the request that asks for a query outright, with no file."""
    specs = [
        word for spec in query.specs for word in spec.words(matrix.frameworks[spec.framework].short or spec.framework)
    ]
    card = query.card.name if query.card else None
    folders = [f"{(query.request.folder / one.folder).as_posix()}/" for one in query.extras.own]
    return replace(
        query.request,
        specs=tuple(specs),
        files=(),
        gpu=query.gpu,
        cpu=not query.gpu,
        python=query.python,
        cuda=query.cuda,
        card="any" if query.any_card and not card else card,
        driver=query.driver,
        as_of=query.as_of.isoformat() if query.as_of else None,
        packages=(*query.extras.packages, *folders),
        also=(),
        without=(),
        apt=query.extras.apt,
        places={},
    )


def _check_text(request: Request) -> None:
    texts = (*request.specs, request.python, request.cuda, request.card, request.driver)
    if sum(len(text or "") for text in texts) > MAX_CHARACTERS:
        raise BadInput(f"The request is over {MAX_CHARACTERS} characters long. {EXAMPLES}")
    for text in filter(None, (*texts, request.base, *request.apt, *request.packages, *request.also, *request.without)):
        if re.search(r"[\x00-\x08\x0e-\x1f\x7f-\x9f]", text):
            raise BadInput(f"{redact(text)!r} has a control character in it. Type it again.")
    if request.base is not None and (not request.base.strip() or "://" in request.base):
        raise BadInput("--base takes the name of an image, such as ubuntu:22.04, and not an address.")
    if request.base and redact(request.base) != request.base:
        raise BadInput("--base takes the name of an image, with no credentials. Give those to `docker login`.")


def _build_variables(texts: Sequence[str], allowed_secrets: Sequence[str]) -> tuple[tuple[str, str], ...]:
    variables = {}
    for text in texts:
        # No message repeats the text, which may hold a secret.
        if not (match := re.fullmatch(r"([A-Za-z_]\w{0,99})=([ -~]{0,2000})", text, re.ASCII)):
            raise BadInput("--build-env takes NAME=VALUE in plain ASCII, such as MAX_JOBS=2.")
        if variable_is_secret(match[1], match[2]) and not is_allowed(match[1], allowed_secrets):
            raise BadInput(
                f"{match[1]} looks like a secret, and build variables are written into the lock and the image. "
                f"Leave it out: builds have no network to use it on. If it is not one, add `--allow-secret {match[1]}`."
            )
        variables[match[1]] = match[2]
    return tuple(sorted(variables.items()))


def _python(text: str, warnings: list[str]) -> str:
    if not (match := re.fullmatch(r"(?:python|py)? ?([23]\.[0-9]{1,2})(\.[0-9]+|\.\*)?", text.strip().lower())):
        raise BadInput(f"{text!r} is not a Python version. Write one like --python 3.10.")
    if match[2] not in (None, ".*"):
        warnings.append(f"--python chooses a minor version: the image gets the newest patch of Python {match[1]}.")
    return match[1]


def _date(text: str) -> date:
    try:
        return date.fromisoformat(text.strip())
    except ValueError:
        raise BadInput(f"{text!r} is not a date. Write one like --as-of 2023-06-30.") from None


def _driver(text: str) -> str:
    if match := re.fullmatch(r"r?([1-9][0-9]{2,3}(?:\.[0-9]{1,3}){0,2})", text.strip().lower()):
        return match[1]
    raise BadInput(
        f"{text!r} is not a driver version. Write the one that nvidia-smi prints, like --driver 535.104.05, or its "
        "branch, like --driver 535."
    )
