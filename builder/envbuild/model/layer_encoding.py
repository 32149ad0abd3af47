"""The text that a layer's key in the store is taken over. Like the other encodings, tests/released pins it."""

from envbuild.model.encodings import encode_file
from envbuild.model.image_spec import Archive, BuildStep, Layer, Text
from envbuild.model.lock import LockedFile


def encode_layer(layer: Layer) -> str:
    """Encode a layer, with all that it is made from, for its key in the store."""
    match layer:
        case Archive():
            files = tuple(map(_file_call, layer.files))
            return _call(
                "Archive", name=layer.name, layout=layer.layout, files=files, site_packages=layer.site_packages
            )
        case BuildStep():
            inputs = {
                path: entry if isinstance(entry, str) else _file_call(entry) for path, entry in layer.inputs.items()
            }
            # Stored keys have the base below CUDA. The two share no file, so their order changes no result.
            on = sorted(layer.on, key=lambda other: other.name != "base")
            return _call(
                "Step",
                name=layer.name,
                on=tuple(map(encode_layer, on)),
                inputs=inputs,
                script=layer.script,
                result=layer.result,
                location=layer.location,
                under=layer.under,
            )
        case Text():
            return _call("Text", name=layer.name, location=layer.location, text=layer.text)


class _Verbatim(str):
    """Text that is encoded already, and gets no quotes inside a tuple or a dictionary."""

    def __repr__(self) -> str:
        return str(self)


def _call(kind: str, /, **fields: object) -> _Verbatim:
    arguments = ", ".join(f"{key}={value!r}" for key, value in fields.items())
    return _Verbatim(f"{kind}({arguments})")


def _file_call(file: LockedFile) -> _Verbatim:
    return _call("LockedFile", **encode_file(file))
