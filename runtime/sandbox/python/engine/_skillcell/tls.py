"""The host does TLS its own way, so a request that asks for another way ends the run."""

import os
import ssl
from typing import Any

from _skillcell import stopping

# Lists of the public authorities, which the host trusts too.
_USUAL_AUTHORITIES = (
    *("/certifi/cacert.pem", "/etc/ssl/cert.pem", "/etc/ssl/certs"),
    *("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"),
)
# The host has these too, and goes by them.
_AUTHORITY_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR")
_OLDEST = ssl.TLSVersion.TLSv1_2


def _settings(connection: Any) -> dict[str, Any]:
    """urllib3 keeps them on the connection or its context, and `http.client` on its context."""
    context = getattr(connection, "ssl_context", None) or getattr(connection, "_context", None)
    return {**vars(connection), **(vars(context) if context else {})}


def _is_usual(authority: object) -> bool:
    granted = [os.environ.get(name) for name in _AUTHORITY_VARIABLES]
    return str(authority).endswith(_USUAL_AUTHORITIES) or str(authority) in granted


def verifies(connection: Any) -> bool:
    settings = _settings(connection)
    modes = settings.get("cert_reqs"), settings.get("verify_mode")
    return not any(mode in (ssl.CERT_NONE, "CERT_NONE", "NONE") for mode in modes)


def check(connection: Any) -> None:
    get = _settings(connection).get
    authorities = [
        get("ca_certs"),
        get("ca_cert_dir"),
        get("ca_cert_data"),
        *get("_authorities", ()),
    ]
    if not all(_is_usual(authority) for authority in authorities if authority):
        stopping.stop(
            "a request names its own certificate authority, but the host checks certificates: "
            "leave that out, and set SSL_CERT_FILE for skillcell"
        )
    if get("cert_file") or get("_certificate"):
        stopping.stop("a request has a client certificate, which the sandbox cannot present")
    if get("assert_fingerprint") or get("assert_hostname") or get("server_hostname"):
        stopping.stop("a request pins a certificate or its name, which the sandbox cannot check")
    if (get("minimum_version") or get("ssl_minimum_version") or 0) > _OLDEST or get("_ciphers"):
        stopping.stop("a request chooses its TLS version or ciphers, which only the host can")
