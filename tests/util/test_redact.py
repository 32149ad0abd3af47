import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from envbuild.util.redact import redact

DIGEST = "sha256:" + "ab12" * 16


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("https://me:pw@h.example/simple", "https://h.example/simple"),
        ("https://dl.cloudsmith.io/aB3dE5fG7hJ9kL1m/a/b/python/", "https://dl.cloudsmith.io/basic/a/b/python/"),
        ("-i https://pypi.fury.io/1aB3dE-5fG7hJ9kL1mN2o/team/", "-i https://pypi.fury.io/team/"),
        ("https://me:p/w@h.example/simple", "https://h.example/simple"),
        ("https://me:p@w@host/simple", "https://host/simple"),
        ("https://me:p@s/w@host/simple", "https://host/simple"),
        ("https://me:123/w@h.example/simple", "https://h.example/simple"),
        ("https://me:p?w#x@h.example", "https://h.example"),
        ("https://me@corp.example:pw@h.example/simple", "https://h.example/simple"),
        ("-i https://me:my own  pw@h.example/simple torch", "-i https://h.example/simple torch"),
        ("-i https://me:my pw@h.example torch", "-i https://h.example torch"),
        ("https://me:pw@[::1]:8080/simple", "https://[::1]:8080/simple"),
        ("https://ghp_TOKEN@h.example/a/b", "https://h.example/a/b"),
        ("https://:TOKEN@h.example/a/b", "https://h.example/a/b"),
        ("https://${USER}:${TOKEN}@h.example/simple", "https://h.example/simple"),
        ("a @ git+https://TOKEN@host/repo@v1#egg=a", "a @ git+https://host/repo@v1#egg=a"),
        ("a @ git+https://me:pw@host/repo@feature/x", "a @ git+https://host/repo@feature/x"),
        ("git+https://me:p@s/w@h.example/repo.git@v1.0", "git+https://h.example/repo.git@v1.0"),
        ("git+ssh://me:pw@host/repo", "git+ssh://host/repo"),
        ("--proxy u:pw@host", "--proxy host"),
        ("--proxy=u:p/w@host", "--proxy=host"),
        ("--proxy TOKEN@host:3128", "--proxy host:3128"),
        ("-i u:pw@host/simple", "-i host/simple"),
        ("-i TOKEN@h.example/simple", "-i h.example/simple"),
        ('url = "u:p/w@h.example/simple"', 'url = "h.example/simple"'),
        ("HTTPS_PROXY=u:pw@10.0.0.1:3128", "HTTPS_PROXY=10.0.0.1:3128"),
        ("-i h.example/simple?token=X", "-i h.example/simple"),
        ("h @ https://host/h.whl?token=X#sha256=ab", "h @ https://host/h.whl#sha256=ab"),
        ("h @ https://host/h.whl?a=1;token=X; os_name == 'posix'", "h @ https://host/h.whl; os_name == 'posix'"),
        ("https://host?next=https://other/x&token=X", "https://host"),
        ('Get "https://host/blob?Signature=X": EOF', 'Get "https://host/blob": EOF'),
        ("(see https://me:pw@host/x?sig=X).", "(see https://host/x)."),
        ("https://a:b@one.example/x,https://c:d@two.example/y", "https://one.example/x,https://two.example/y"),
        ("https://c.example/t/tk-123/conda-forge", "https://c.example/conda-forge"),
        ("https://c.example/api/repo/t/tk-123/main/a.conda", "https://c.example/api/repo/main/a.conda"),
        ("https://c.example/t/tk-123", "https://c.example"),
        ("  - c.example/t/tk-123/private", "  - c.example/private"),
    ],
)
def test_secrets_are_removed(text, expected):
    assert redact(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "git+ssh://git@host/team/repo.git@v1",
        "git+ssh://git@h.example:team/repo.git@release/1",
        "ssh://me@host",
        "https://dl.cloudsmith.io/public/team/repo/python/simple/",
        "https://pypi.fury.io/a-team-with-a-long-name/tools/",
        "git@h.example:team/repo.git@release/1",
        "name @ git+https://host/repo@ref",
        "name[extra]@git+https://host:8443/t/repo@feature/x#egg=name&subdirectory=a/b",
        "name @ https://host/a-1.0-py3-none-any.whl#sha256=ab ; python_version < '3.9'",
        "https://h.example/packages/source/t/tqdm/tqdm-4.0.tar.gz",
        "http://h.example/debian/pool/main/t/tzdata/tzdata_1_all.deb",
        "https://forum.example/t/cuda-is-not-found/1234",
        "https://h.example/users/me@corp.example/a.whl",
        "file:///home/me@corp.example/t/x/a.whl",
        f"image@{DIGEST}",
        f"localhost:5000/team/image:1.2@{DIGEST}",
        f"docker://debian:12@{DIGEST}",
        "Write to me@corp.example, or mailto:me@corp.example. Is it https://host/x? And/or?",
        "Open http://localhost:8888 or write to me@corp.example",
        "me@host:~/t/x/y$ ssh me@host:22",
        "libc.so.6:memcpy@GLIBC_2.14 actions/checkout@v4 github:team/repo@main",
        r"C:\Users\me@corp.example\a",
        "  two\tlines\r\n of a @ b\n",
    ],
)
def test_what_is_no_secret_stays(text):
    assert redact(text) == text


@settings(max_examples=300)
@given(
    around=st.sampled_from(["{}", "cannot get {} today", "'{}'", "({})", "a @ {} ; os_name == 'nt'", "-i {}"]),
    scheme=st.sampled_from(["https://", "git+https://", "socks5://"]),
    password=st.text(string.ascii_letters + string.digits + string.punctuation).filter(lambda p: "://" not in f":{p}"),
    location=st.sampled_from(["h.example/simple", "10.1.2.3:8080/a/b.whl#sha256=ab", "h.example/repo.git@v1.2"]),
    request=st.sampled_from(["", "?token=a/b@c", "?X-Amz-Signature=a%2F&b=c"]),
)
def test_any_password_goes_and_the_address_stays(around, scheme, password, location, request):
    path, mark, fragment = location.partition("#")
    address = f"{scheme}me:{password}@{path}{request}{mark}{fragment}"
    assert redact(around.format(address)) == around.format(scheme + location)


PIECES = ["https://", "ssh://", "git+", "--proxy ", "/t/", "h.example", "me", "80", "sha256:", *"@@::/?#=;' \n"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_a_second_pass_changes_nothing(text):
    assert redact(redact(text)) == redact(text)


@pytest.mark.parametrize(
    "piece", ["://", "a:", "@", "@a.", "?", "/t/", "a:,", "--proxy=", ".", "/pool/", "=a.", "git+", "://a:b c"]
)
def test_a_huge_word_is_got_through(piece):
    """Work that grew with the square of the length would not end."""
    for start in ("", "https://me:"):
        assert redact(f"{start}{piece * 30_000}@/ https://me:pw@host").endswith(" https://host")
