"""Reads the name of the Keras back end from the user's keras.json."""

import json
import os
from typing import Optional


def configured() -> Optional[str]:
    home = os.environ.get("KERAS_HOME") or os.path.expanduser("~/.keras")
    try:
        with open(os.path.join(home, "keras.json")) as file:
            return str(json.load(file)["backend"])
    except (OSError, ValueError, KeyError, TypeError):
        return None
