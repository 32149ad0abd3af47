"""Conversion between options, as the user wrote them, and a request that has been validated against the matrix."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from envbuild.errors import BadInput
from envbuild.matrix import Matrix
from envbuild.matrix.gpus import find_gpu
from envbuild.model.lock_spec import UserPackages
from envbuild.model.machine import Gpu
from envbuild.model.options import Options
from envbuild.model.request import Request
from envbuild.resolver.specs import EXAMPLES, DeviceHints, known_names, parse_cuda, parse_specs
from envbuild.resolver.user_packages import split_frameworks
from envbuild.util.credentials import is_allowed, variable_is_secret
from envbuild.util.redact import redact

MAX_CHARACTERS = 2000


def parse_request(options: Options, matrix: Matrix, user_packages: UserPackages | None = None) -> Request:
    """Validate options and return the request. Pass `user_packages` if the dependency files have been read."""
    _check_text(options)
    user_packages = user_packages or UserPackages(packages=options.packages, apt=options.apt)
    primary = [name for name, known in known_names(matrix).items() if known.framework in matrix.primary]
    added_frameworks, user_packages = split_frameworks(user_packages, primary)
    user_packages = replace(user_packages, build_variables=_build_variables(options.build_env, options.allowed_secrets))
    for package in user_packages.apt:
        if re.search(r"[\s,]", package):
            raise BadInput(f"{package!r} is not one Debian package. Repeat the option, as in --apt git --apt curl.")

    hints = DeviceHints(gpu="--gpu" if options.gpu else None, cpu="--cpu" if options.cpu else None)
    specs = parse_specs(matrix, [*options.specs, *added_frameworks], hints)
    if options.cuda is not None:
        hints.add(parse_cuda(options.cuda), f"--cuda {options.cuda}")
    toolkit = hints.toolkit()

    any_gpu = options.card is not None and options.card.strip().lower() == "any"
    gpu_model: Gpu | None = None
    gpu_warnings: tuple[str, ...] = ()
    if options.card is not None and not any_gpu:
        gpu_model, gpu_warnings = find_gpu(matrix, options.card)
    driver = None if options.driver is None else _driver(options.driver)
    python = None if options.python is None else _python(options.python, hints.warnings)
    if hints.cpu and (gpu_model or driver):
        gpu_model, driver, gpu_warnings = (
            None,
            None,
            ("--card and --driver are ignored, because the image is for the CPU.",),
        )

    gpu = bool(hints.gpu or gpu_model or driver)
    return Request(
        specs=specs,
        gpu=gpu,
        python=python,
        cuda=toolkit,
        gpu_model=gpu_model,
        driver=driver,
        any_gpu=any_gpu and gpu,
        warnings=(*hints.warnings, *gpu_warnings),
        user_packages=user_packages,
        as_of=None if options.as_of is None else _date(options.as_of),
        platform=options.platform,
        options=options,
    )


def parse_options(options: Options, matrix: Matrix) -> Request:
    """Validate options, ignoring their dependency files and added packages.

    The options do not have to name a framework, since the files or packages may name one.
    """
    placeholder = (next(iter(matrix.frameworks)),)
    request = parse_request(replace(options, specs=options.specs or placeholder), matrix, UserPackages(apt=options.apt))
    return request if options.specs else replace(request, specs=())


def to_options(request: Request, matrix: Matrix) -> Options:
    """Return options that reproduce a request without referring to any dependency file."""
    specs = [
        word for spec in request.specs for word in spec.words(matrix.frameworks[spec.framework].short or spec.framework)
    ]
    gpu_model = request.gpu_model.name if request.gpu_model else None
    directories = [
        f"{(request.options.project_directory / package.directory).as_posix()}/"
        for package in request.user_packages.local_packages
    ]
    return replace(
        request.options,
        specs=tuple(specs),
        files=(),
        gpu=request.gpu,
        cpu=not request.gpu,
        python=request.python,
        cuda=request.cuda,
        card="any" if request.any_gpu and not gpu_model else gpu_model,
        driver=request.driver,
        as_of=request.as_of.isoformat() if request.as_of else None,
        packages=(*request.user_packages.packages, *directories),
        also=(),
        without=(),
        apt=request.user_packages.apt,
        locations={},
    )


def _check_text(options: Options) -> None:
    texts = (*options.specs, options.python, options.cuda, options.card, options.driver)
    if sum(len(text or "") for text in texts) > MAX_CHARACTERS:
        raise BadInput(f"The request is over {MAX_CHARACTERS} characters long. {EXAMPLES}")
    for text in filter(None, (*texts, options.base, *options.apt, *options.packages, *options.also, *options.without)):
        if re.search(r"[\x00-\x08\x0e-\x1f\x7f-\x9f]", text):
            raise BadInput(f"{redact(text)!r} has a control character in it. Type it again.")
    if options.base is not None and (not options.base.strip() or "://" in options.base):
        raise BadInput("--base takes the name of an image, such as ubuntu:22.04, and not a URL.")
    if options.base and redact(options.base) != options.base:
        raise BadInput("--base takes the name of an image, with no credentials. Use `docker login` for those.")


def _build_variables(texts: Sequence[str], allowed_secrets: Sequence[str]) -> tuple[tuple[str, str], ...]:
    variables = {}
    for text in texts:
        # No message repeats the text, which may hold a secret.
        if not (match := re.fullmatch(r"([A-Za-z_]\w{0,99})=([ -~]{0,2000})", text, re.ASCII)):
            raise BadInput("--build-env takes NAME=VALUE in plain ASCII, such as MAX_JOBS=2.")
        if variable_is_secret(match[1], match[2]) and not is_allowed(match[1], allowed_secrets):
            raise BadInput(
                f"{match[1]} looks like a secret, and build variables are written into the lock and the image. "
                "Remove it: builds have no network access, so they cannot use it. "
                f"If it is not a secret, add `--allow-secret {match[1]}`."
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
