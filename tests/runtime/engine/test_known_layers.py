from types import SimpleNamespace

from docker.errors import APIError

from envbuild.runtime.engine.known_layers import KnownLayers


def test_an_image_that_another_process_is_removing_is_skipped():
    """A double, since that moment cannot be brought about on a real engine."""

    def inspect_image(image):
        if image == "going":
            raise APIError("500 Server Error", explanation="layer does not exist")
        return {"RootFS": {"Layers": ["a", "b"]}}

    listed = [{"Id": image, "Labels": {"envbuild.format": "1"}} for image in ("going", "whole")]
    engine = SimpleNamespace(info=dict, images=lambda **filters: listed, inspect_image=inspect_image)
    assert KnownLayers(engine).of(["a", "b", "c"]).depth == 2
