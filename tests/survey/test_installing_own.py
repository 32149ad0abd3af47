"""Which of a repository's own packages the survey installs."""

from repositories import surveyed

EXTENSION = "setup(name='{}', ext_modules=[CUDAExtension('x', ['k.cu'])])"


def own(found):
    return [package.folder for package in found.plan.recipe.extras.own]


def test_a_package_that_imports_from_the_checkout_is_built_only_if_the_readme_says_so(write):
    write("setup.py", "setup(name='flat', install_requires=['torch'], ext_modules=[])")
    write("flat/__init__.py", "import torch")
    assert own(surveyed()) == []
    write("README.md", "Run `pip install -e .` first.")
    assert own(surveyed()) == ["."]


def test_of_two_extensions_with_one_name_one_is_built(write):
    write("train.py", "import torch")
    for folder in ("v1", "v2"):
        write(f"{folder}/setup.py", EXTENSION.format("dcn"))
    found = surveyed()
    assert (own(found), "are both dcn" in found.doubts) == (["v1"], True)


def test_one_in_src_is(write):
    write("pyproject.toml", '[project]\nname = "app"\ndependencies = ["torch"]')
    write("src/app/__init__.py", "import torch")
    assert own(surveyed()) == ["."]


def test_so_are_extensions_where_the_plan_can_compile_them(write):
    write("train.py", "import torch")
    for folder in ("models/ops", "third_party/apex"):
        write(f"{folder}/setup.py", EXTENSION.format(folder.partition("/")[2]))
        write(f"{folder}/k.cu", "")
    assert own(surveyed(card="8.6")) == ["models/ops"]
    for options, cause in (({}, "has no GPU"), ({"specs": ("torch==1.4",), "card": "7.0"}, "no nvcc for CUDA 10.1")):
        found = surveyed(**options)
        assert (own(found), cause in found.doubts) == ([], True)
