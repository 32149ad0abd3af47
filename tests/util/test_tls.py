"""Private CAs that Docker and curl accept, for package sources, registries and engines."""

import ssl
import sys
from types import SimpleNamespace

import pytest
import servers
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from urllib3.util import ssl_

from envbuild.errors import RegistryError
from envbuild.image.registry.address import parse_address
from envbuild.locking.sources import http
from envbuild.pipeline.publish.layout import open_repository
from envbuild.runtime.engine.client import connect

ROUTES = {
    "/v2/": b"{}",
    "/v2/a/b/tags/list?n=1000": b'{"tags": ["one"]}',
    "/version": b'{"ApiVersion": "1.41"}',
    "/v1.41/version": b'{"ApiVersion": "1.41", "Os": "linux"}',
}


def without_key_usage(ca):
    """The CA as `openssl req -x509` writes it."""
    old, key = x509.load_pem_x509_certificate(ca.cert_pem.bytes()), ca.private_key_pem.bytes()
    kept = [extension for extension in old.extensions if not isinstance(extension.value, x509.KeyUsage)]
    dates = old.not_valid_before_utc, old.not_valid_after_utc
    signer = x509.CertificateBuilder(old.issuer, old.subject, old.public_key(), 1, *dates, extensions=kept)
    new = signer.sign(serialization.load_pem_private_key(key, None), hashes.SHA256())
    return new.public_bytes(serialization.Encoding.PEM)


@pytest.fixture
def private(bare_settings, serve, monkeypatch):
    """A server with such a CA, and urllib3's defaults for Python 3.13."""
    monkeypatch.setattr(ssl_, "VERIFY_X509_STRICT", ssl.VERIFY_X509_STRICT)
    if sys.version_info < (3, 13):
        monkeypatch.setattr(ssl_, "sys", SimpleNamespace(**vars(sys) | {"version_info": (3, 13)}))
    (ca := bare_settings / "ca.pem").write_bytes(without_key_usage(servers.authority()))
    url = serve(ROUTES, tls=True).url
    return SimpleNamespace(url=url, host=url.partition("//")[2], ca=ca)


def tags_of(private):
    return open_repository(parse_address(f"{private.url}/a/b")).tags()


def test_a_package_source(private, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(private.ca))
    assert http.get(http.open_session(()), f"{private.url}/v2/").content == b"{}"


@pytest.mark.parametrize("trusted_by", ["second file", "bundle"])
def test_a_registry_is_trusted_by_any_of_its_certificates_or_by_the_bundle(
    private, bare_settings, monkeypatch, trusted_by
):
    if sys.platform == "win32":
        pytest.skip("a directory cannot have a port in its name")
    (directory := bare_settings / ".docker/certs.d" / private.host).mkdir(parents=True)
    trustme.CA().cert_pem.write_to_path(directory / "another.crt")
    if trusted_by == "bundle":
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(private.ca))
    else:
        private.ca.rename(directory / "ca.crt")
    assert tags_of(private) == ["one"]
    (directory / "broken.crt").write_text("no certificate")
    with pytest.raises(RegistryError, match=r"broken\.crt"):
        tags_of(private)


def test_an_engine(private, bare_settings, monkeypatch):
    client = servers.authority().issue_cert("client")
    client.cert_chain_pems[0].write_to_path(bare_settings / "cert.pem")
    client.private_key_pem.write_to_path(bare_settings / "key.pem")
    for name, value in {"HOST": f"tcp://{private.host}", "TLS_VERIFY": "1", "CERT_PATH": str(bare_settings)}.items():
        monkeypatch.setenv(f"DOCKER_{name}", value)
    with connect() as engine:
        assert engine.api_version == "1.41"


def test_an_unknown_ca_is_still_refused_with_openssls_reason(private):
    with pytest.raises(RegistryError, match="unable to get local issuer certificate"):
        tags_of(private)


def test_a_certificate_for_another_host_is_still_refused(private, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(private.ca))
    with pytest.raises(RegistryError, match="mismatch"):
        open_repository(parse_address(f"{private.url.replace('127.0.0.1', 'localhost')}/a/b")).tags()
