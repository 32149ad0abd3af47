import sys

import pytest

from envbuild.errors import BadInput
from envbuild.locking.sources import settings
from envbuild.locking.sources.addresses import Sources

MIRROR = "https://mirror.example/simple"


@pytest.mark.skipif(sys.platform == "win32", reason="uses the POSIX places of these files")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize(
    ("path", "text", "source", "address"),
    [
        (".config/pip/pip.conf", f"[global]\nindex-url = {MIRROR}/\n", "pypi", MIRROR),
        (".pip/pip.conf", f"[install]\r\nindex_url={MIRROR}\r\n", "pypi", MIRROR),
        (".config/uv/uv.toml", f'[[index]]\nurl = "{MIRROR}"\ndefault = true\n', "pypi", MIRROR),
        (".condarc", "channel_alias: https://c.example/\n", "conda-forge", "https://c.example/conda-forge"),
        (
            ".condarc",
            "custom_channels: {conda-forge: https://c.example/x}",
            "conda-forge",
            "https://c.example/x/conda-forge",
        ),
        (
            ".condarc",
            "channels: [defaults, https://c.example/conda-forge]",
            "conda-forge",
            "https://c.example/conda-forge",
        ),
        (".mambarc", "mirrored_channels: {conda-forge: [https://c.example/f]}", "conda-forge", "https://c.example/f"),
    ],
)
def test_mirrors_come_from_the_users_own_files(bare_settings, monkeypatch, path, text, source, address, encoding):
    monkeypatch.delenv("PIP_CONFIG_FILE")
    (bare_settings / path).parent.mkdir(parents=True, exist_ok=True)
    (bare_settings / path).write_text(text, encoding=encoding)
    assert Sources({}).root(source) == address


def test_our_own_variable_wins(bare_settings, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", "https://other.example")
    monkeypatch.setenv("ENVBUILD_PYPI", MIRROR)
    monkeypatch.setenv("ENVBUILD_PYTORCH", "https://t.example/whl/")
    sources = Sources({"pytorch": "https://default.example"})
    assert (sources.root("pypi"), sources.root("pytorch/cu113")) == (MIRROR, "https://t.example/whl/cu113")


@pytest.mark.parametrize("address", ["mirror.example/simple", "http://[oops", "https://me:secret@host:port/"])
def test_an_invalid_url_is_bad_input(bare_settings, monkeypatch, address):
    monkeypatch.setenv("ENVBUILD_PYPI", address)
    with pytest.raises(BadInput, match="ENVBUILD_PYPI") as caught:
        Sources({})
    assert "secret" not in caught.value.message


def test_a_broken_settings_file_is_named_but_not_quoted(bare_settings):
    (bare_settings / ".condarc").write_text("channel_alias: [https://me:secret@c.example")
    with pytest.raises(BadInput, match=r"\.condarc") as caught:
        Sources({})
    assert "secret" not in caught.value.message


def test_only_debians_own_archives_count_as_mirrors(tmp_path):
    (tmp_path / "sources.list.d").mkdir()
    (tmp_path / "sources.list").write_text(
        "# deb http://old.example/debian bookworm main\n"
        "deb [arch=amd64 signed-by=/k.gpg] http://a.example/debian trixie main contrib\n"
        "deb-src http://src.example/debian trixie main\n"
        "deb http://u.example/ubuntu noble main\n"
        "deb https://vendor.example/linux/debian bookworm stable\n"
    )
    (tmp_path / "sources.list.d/debian.sources").write_text(
        "Types: deb\n# a comment\nURIs: http://b.example/debian-security\nSuites: bookworm-security\nComponents: main\n"
        "\nTypes: deb\nEnabled: no\nURIs: http://off.example/debian\nSuites: bookworm\nComponents: main\n"
    )
    assert settings.debian_mirrors(security=False, apt=tmp_path) == ["http://a.example/debian"]
    assert settings.debian_mirrors(security=True, apt=tmp_path) == ["http://b.example/debian-security"]
