"""Each kind of file says in its own way that a package comes from a private index."""

import pytest

CORP = "https://corp.example/simple"
PROJECT = '[project]\nname = "a"\ndependencies = ["torch", "tools"]\n'
POETRY = '[tool.poetry]\nname = "a"\n[tool.poetry.dependencies]\ntorch = "*"\n'


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("requirements.txt", f"--index-url {CORP}\ntorch\ntools"),
        ("requirements.txt", f"torch\ntools\n-i {CORP}"),
        ("environment.yml", f"dependencies:\n- pip:\n  - --index-url {CORP}\n  - torch\n  - tools"),
        ("pyproject.toml", f'{PROJECT}[[tool.uv.index]]\nname = "corp"\nurl = "{CORP}"'),
        ("pyproject.toml", f'{POETRY}tools = "*"\n[[tool.poetry.source]]\nname = "corp"\nurl = "{CORP}"'),
        ("Pipfile", f'[[source]]\nname = "corp"\nurl = "{CORP}"\n[packages]\ntorch = "*"\ntools = "*"'),
    ],
)
def test_a_main_index_is_asked_before_pypi(plan, name, text):
    assert plan(text, name).extras.first_indexes == (CORP,)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "pyproject.toml",
            f'{PROJECT}[tool.uv.sources]\ntools = {{index = "corp"}}\n'
            f'[[tool.uv.index]]\nname = "corp"\nurl = "{CORP}"\nexplicit = true',
        ),
        (
            "pyproject.toml",
            f'{POETRY}tools = {{version = "*", source = "corp"}}\n'
            f'[[tool.poetry.source]]\nname = "corp"\nurl = "{CORP}"\npriority = "explicit"',
        ),
        (
            "Pipfile",
            '[[source]]\nname = "pypi"\nurl = "https://www.python.org/pypi"\n'
            f'[[source]]\nname = "corp"\nurl = "{CORP}"\n'
            '[packages]\ntorch = "*"\ntools = {version = "*", index = "corp"}',
        ),
    ],
)
def test_a_package_that_names_its_index_comes_only_from_there(plan, name, text):
    extras = plan(text, name).extras
    assert (extras.package_indexes, extras.first_indexes) == ((("tools", CORP),), ())


def test_an_extra_index_is_not_asked_first(plan):
    extras = plan(f"--extra-index-url {CORP}\ntorch\ntools").extras
    assert (extras.indexes, extras.first_indexes) == ((CORP,), ())
