"""A frozen copy of the code that wrote lock format 1, against which the migration is tested."""

import json


def as_format_1(lock, *, request=None, records_packages=False):
    """Return a lock's text as envbuild 0.1 wrote it. The oldest locks had no `request`, `named` or `listed`."""
    environment, gpu = lock.environment, lock.environment.gpu
    settings = {
        "name": environment.name,
        "frameworks": [_fields(framework, "name version backend") for framework in environment.frameworks],
        "python": environment.python,
        "gpu": gpu and _fields(gpu, "cuda cudnn driver driver_cuda native jit"),
        "variables": environment.variables,
    }
    lines = [f'"{key}": {json.dumps(value)}' for key, value in settings.items()]
    top = ['"format": 1', f'"environment": {{{_block(lines, "  ")}}}', f'"recipe": "{lock.spec_digest}"']
    if request:
        top.append(f'"request": "{request}"')
    if records_packages:
        top += [f'"named": {json.dumps(lock.required)}', f'"listed": {json.dumps(lock.optional)}']
    if lock.as_of:
        top.append(f'"as_of": "{lock.as_of}"')
    for key, names in {"repairs": "package kind value", "replacements": "name version by"}.items():
        if items := getattr(lock, key):
            top.append(f'"{key}": [{_block((json.dumps(_fields(item, names)) for item in items), "  ")}]')
    if lock.architectures:
        top.append(f'"architectures": {json.dumps(lock.architectures)}')
    if lock.builds:
        top.append(f'"builds": [{_block(map(_build_line, lock.builds), "  ")}]')
    if lock.base:
        top.append(f'"base": {json.dumps(_fields(lock.base, "name digest paths"))}')
    layers = [f'"{name}": [{_block(map(_file_line, files), "    ")}]' for name, files in lock.layers.items()]
    top += [f'"snapshots": {json.dumps(lock.snapshots)}', f'"layers": {{{_block(layers, "  ")}}}']
    return f"{{{_block(top, '')}}}\n"


def _fields(value, names):
    return {name: getattr(value, name) for name in names.split()}


def _block(lines, indent):
    return ",".join(f"\n{indent}  {line}" for line in lines) + f"\n{indent}"


def _file_line(file):
    fields = _fields(file, "name version source path size sha256 take url subdirectory revision snapshot")
    return json.dumps({key: value for key, value in fields.items() if value not in ((), None)})


def _build_line(build):
    fields = {"name": build.name, "folder": build.directory} | _fields(build, "architectures variables compiler")
    return json.dumps({key: value for key, value in fields.items() if value} | {"tools": build.tools})
