"""Against the real registry. A scripted server does what that one cannot be made to: tokens, pages and limits."""

import io
import json
import os
import sys
from urllib.parse import parse_qs, urlsplit

import locks
import pytest
from registries import DOCKER, OCI, PASSWORD, USER
from servers import authority

from envbuild.errors import BadInput, RegistryError
from envbuild.image.registry.address import parse_address
from envbuild.locking.sources import http
from envbuild.model.oci import GZIP_LAYER, Descriptor
from envbuild.model.report import Check, Report
from envbuild.pipeline.publish import layout

INDEXES = ("application/vnd.oci.image.index.v1+json", "application/vnd.docker.distribution.manifest.list.v2+json")
TAGS = "/v2/a/b/tags/list?n=1000"


@pytest.fixture(autouse=True)
def own_logins(monkeypatch, tmp_path):
    (tmp_path / "config.json").write_text("{}")
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))


@pytest.fixture
def scripted(serve):
    def start(routes):
        server = serve(lambda path: routes.get(path) or routes.get(path.partition("?")[0]) or {"/v2/": b"{}"}.get(path))
        return server, layout.open_repository(parse_address(f"{server.url}/a/b"))

    return start


def test_an_upload_that_fails_or_outlives_its_token_is_sent_again_whole(scripted, monkeypatch):
    monkeypatch.setattr("envbuild.image.registry.content._SECONDS_BEFORE_UPLOADS", (0, 0, 0))
    answers, bodies = iter([401, 502, 201, 404, 404, 404]), []

    def put(handler):
        bodies.append(handler.rfile.read(int(handler.headers["Content-Length"])))
        handler.reply(b"", next(answers), WWW_Authenticate=f'Bearer realm="{server.url}/token"')

    server, repository = scripted(
        {
            "/v2/a/b/blobs/uploads/": lambda handler: handler.reply(b"", 202, Location="/upload"),
            "/upload": put,
            "/token": b'{"token": "new"}',
        }
    )
    blob, content = Descriptor(GZIP_LAYER, f"sha256:{'0' * 64}", 5), io.BytesIO(b"layer")
    repository.content.upload(blob, content)
    assert (bodies, server.paths.count("/v2/a/b/blobs/uploads/")) == ([b"layer"] * 3, 2)
    with pytest.raises(RegistryError, match="lost the upload"):
        repository.content.upload(blob, content)


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("ghcr.io/My-Team/Images", "ghcr.io/my-team/images"),
        (" https://registry.example:5000/a/b/ ", "registry.example:5000/a/b"),
        ("team/images", "docker.io/team/images"),
        ("localhost/images", "localhost/images"),
    ],
)
def test_a_name_is_read_as_docker_reads_it(typed, name):
    assert str(parse_address(typed)) == name


@pytest.mark.parametrize("typed", ["ghcr.io", "a.io/b:tag", "a.io/b c", "a.io/../b", "https://me:hunter2@a.io/b"])
def test_a_bad_name_is_rejected_and_shows_no_credentials(typed):
    with pytest.raises(BadInput) as caught:
        parse_address(typed)
    assert "hunter2" not in caught.value.message


@pytest.mark.parametrize("kinds", [DOCKER, OCI])
@pytest.mark.parametrize("index", [None, *INDEXES])
def test_labels_are_found_under_every_type_of_manifest(registry, kinds, index):
    top = registry.put_image("one", {"for": "amd64"}, kinds)
    if index:
        arm = registry.put_image("arm", {"for": "arm64"}, kinds)
        entries = [e | {"platform": {"os": "linux", "architecture": a}} for e, a in ((arm, "arm64"), (top, "amd64"))]
        top = registry.put_manifest("one", index, manifests=entries)
    image = registry.repository().image("one")
    assert (image.labels, image.top.digest) == ({"for": "amd64"}, top["digest"])


def test_an_empty_registry_is_not_a_dead_one(registry):
    repository = registry.repository()
    assert (repository.tags(), repository.image("none")) == ([], None)
    registry.kill()
    with pytest.raises(RegistryError, match="refused"):
        repository.image("none")


def test_the_best_report_counts_and_carries_no_log_or_control_code(registry):
    registry.put_image("one", locks.GPU)
    repository = registry.repository()
    image = repository.image("one")
    assert layout.level_of(repository, image) == "unverified"
    layout.attach_report(repository, image, Report("gpu", (Check("gpu", "passed", "a\x1b[2Jb", log="/home/me"),), "T4"))
    layout.attach_report(repository, image, Report("gpu-ready"))
    assert layout.report_of(repository, image) == Report("gpu", (Check("gpu", "passed", "a [2Jb"),), "T4")
    assert repository.image("one").top == image.top
    assert image.top.digest.replace(":", "-") in repository.tags()  # where other tools look


def test_a_password_and_tls(secured, envbuild):
    def listing(env):
        result = envbuild("list", "--registry", secured.name, "--json", env=env)
        assert PASSWORD not in result.stdout + result.stderr
        return result.json.get("error", {}).get("message", "listed")

    assert listing(secured.env) == "listed"
    assert "no trusted TLS" in listing({"DOCKER_CONFIG": secured.directory})
    (certificates := secured.directory / ".docker/certs.d" / secured.host).mkdir(parents=True)
    authority().cert_pem.write_to_path(certificates / "ca.crt")
    assert listing({"DOCKER_CONFIG": secured.directory, "HOME": secured.directory}) == "listed"
    secured.log_in("wrong")
    assert f"Check that your credentials have access: `docker login {secured.host}`" in listing(secured.env)


@pytest.mark.skipif(sys.platform == "win32", reason="the helper is a shell script")
def test_a_credential_helper(secured, envbuild):
    (helper := secured.directory / "docker-credential-ours").write_text(
        f"#!/bin/sh\necho '{json.dumps({'Username': USER, 'Secret': PASSWORD})}'"
    )
    helper.chmod(0o755)
    (secured.directory / "config.json").write_text(json.dumps({"credHelpers": {secured.host: "ours"}}))
    command = ("list", "--registry", secured.name, "--json")
    assert (
        envbuild(*command, env=secured.env | {"PATH": f"{secured.directory}:{os.environ['PATH']}"}).json["images"] == []
    )
    assert "credHelpers" in envbuild(*command, env=secured.env).json["error"]["message"]


def test_a_token_is_fetched_again_when_it_runs_out_and_follows_no_redirect(scripted, serve):
    elsewhere, tokens = serve({"/moved": b'{"tags": ["one"]}'}), []

    def guarded(request):
        if tokens and request.headers.get("Authorization") == f"Bearer {tokens[-1]}":
            tokens.append("expired")
            request.reply(b"", 307, Location=f"{elsewhere.url}/moved")
        else:
            challenge = f'Bearer realm="{server.url}/token",service="s",scope="repository:a/b:pull,push"'
            request.reply(b"", 401, WWW_Authenticate=challenge)

    def grant(request):
        assert parse_qs(urlsplit(request.path).query) == {"service": ["s"], "scope": ["repository:a/b:pull,push"]}
        tokens.append(f"t{len(tokens)}")
        request.reply(json.dumps({"access_token": tokens[-1]}).encode())

    server, repository = scripted({TAGS: guarded, "/token": grant})
    assert (repository.tags(), repository.tags()) == (["one"], ["one"])
    assert [request.headers.get("Authorization") for request in elsewhere.requests] == [None, None]


@pytest.mark.parametrize("status", [401, 404])
def test_a_host_that_it_redirects_to_gets_no_credentials_and_is_not_believed(scripted, serve, tmp_path, status):
    other = serve(lambda _: lambda r: r.reply(b"", status, WWW_Authenticate=f'Bearer realm="{other.url}/token"'))
    server, repository = scripted(
        {"/v2/a/b/manifests/one": lambda request: request.reply(b"", 307, Location=other.url)}
    )
    (tmp_path / "config.json").write_text(json.dumps({"auths": {server.url.partition("//")[2]: {"auth": "YTpi"}}}))
    with pytest.raises(RegistryError, match=str(status)):
        repository.image("one")
    assert [request.headers.get("Authorization") for request in other.requests] == [None]


def test_a_registry_that_takes_only_the_media_types_of_images_still_keeps_reports(registry, monkeypatch):
    """As GitLab's does."""
    registry.put_image("one", locks.GPU)
    repository = registry.repository()
    put = repository.content.put_manifest
    monkeypatch.setattr(
        repository.content, "put_manifest", lambda *a: put(*a[:2], b"no" if b"artifactType" in a[2] else a[2])
    )
    layout.attach_report(repository, image := repository.image("one"), Report("gpu", card="T4"))
    assert layout.report_of(repository, image).card == "T4"


def test_a_short_page_is_not_the_last(scripted):
    first = lambda request: request.reply(b'{"tags": ["a"]}', Link='</v2/a/b/next>; rel="next"')  # noqa: E731
    assert scripted({TAGS: first, "/v2/a/b/next": b'{"tags": ["b", "../c"]}'})[1].tags() == ["a", "b"]


def test_a_limit_is_waited_out_but_not_for_hours(scripted, monkeypatch):
    monkeypatch.setattr(http, "_LONGEST_WAIT", 0.01)
    answers = [429, 200, *[429] * 9]
    _, repository = scripted({TAGS: lambda request: request.reply(b"{}", answers.pop(0), Retry_After="21600")})
    assert repository.tags() == []
    with pytest.raises(RegistryError, match="limits the rate"):
        repository.tags()


@pytest.mark.parametrize(("status", "body"), [(401, b""), (403, b""), (200, b"<html>Sign in</html>")])
def test_a_rejection_is_never_no_such_image(scripted, status, body):
    with pytest.raises(RegistryError):
        scripted({"/v2/a/b/manifests/one": lambda request: request.reply(body, status)})[1].image("one")
