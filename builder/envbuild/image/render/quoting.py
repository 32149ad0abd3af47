"""Users' text as one word of a generated file, in which nothing is expanded."""

import json
import re


def dockerfile_word(text: str) -> str:
    return text if re.fullmatch(r"[\w/.,:=-]+", text) else '"' + re.sub(r'(["\\$])', r"\\\1", text) + '"'


def compose_word(text: str) -> str:
    return json.dumps(text.replace("$", "$$"), ensure_ascii=False)  # YAML has no surrogate pairs
