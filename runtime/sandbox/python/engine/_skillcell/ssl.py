"""Takes the place of the standard `ssl`, which needs OpenSSL.

The host does TLS and always verifies. So a context only records its settings, which `transport`
checks before a request, and using one on a socket fails.
"""

import enum
from typing import NamedTuple

from _skillcell.refusals import use_socket as _use

# urllib3 refuses to be imported beside anything older.
OPENSSL_VERSION = "OpenSSL 3.0.0 (a stand-in: the host does TLS)"
OPENSSL_VERSION_INFO = (3, 0, 0, 0, 0)
OPENSSL_VERSION_NUMBER = 0x30000000

HAS_ALPN = HAS_ECDH = HAS_NEVER_CHECK_COMMON_NAME = HAS_SNI = HAS_TLSv1_2 = HAS_TLSv1_3 = True
PROTOCOL_TLS = PROTOCOL_SSLv23 = 2
PROTOCOL_TLSv1, PROTOCOL_TLSv1_1, PROTOCOL_TLSv1_2 = 3, 4, 5
PROTOCOL_TLS_CLIENT, PROTOCOL_TLS_SERVER = 16, 17
OP_ALL = OP_LEGACY_SERVER_CONNECT = OP_NO_COMPRESSION = OP_NO_RENEGOTIATION = OP_NO_TICKET = 0
OP_NO_SSLv2 = OP_NO_SSLv3 = OP_NO_TLSv1 = OP_NO_TLSv1_1 = OP_NO_TLSv1_2 = OP_NO_TLSv1_3 = 0
VERIFY_DEFAULT = VERIFY_X509_PARTIAL_CHAIN = VERIFY_X509_STRICT = 0
SSL_ERROR_WANT_READ, SSL_ERROR_WANT_WRITE, SSL_ERROR_EOF = 2, 3, 8


class VerifyMode(enum.IntEnum):
    CERT_NONE = 0
    CERT_OPTIONAL = 1
    CERT_REQUIRED = 2


CERT_NONE, CERT_OPTIONAL, CERT_REQUIRED = VerifyMode


class TLSVersion(enum.IntEnum):
    MINIMUM_SUPPORTED = -2
    MAXIMUM_SUPPORTED = -1
    SSLv3 = 0x300
    TLSv1 = 0x301
    TLSv1_1 = 0x302
    TLSv1_2 = 0x303
    TLSv1_3 = 0x304


class Purpose(enum.Enum):
    SERVER_AUTH = enum.auto()
    CLIENT_AUTH = enum.auto()


class DefaultVerifyPaths(NamedTuple):
    cafile: str | None = None
    capath: str | None = None


class SSLError(OSError): ...


class SSLCertVerificationError(SSLError, ValueError): ...


class SSLEOFError(SSLError): ...


class SSLSyscallError(SSLError): ...


class SSLWantReadError(SSLError): ...


class SSLWantWriteError(SSLError): ...


class SSLZeroReturnError(SSLError): ...


CertificateError = SSLCertVerificationError


def _ignore(*_args: object, **_kwargs: object) -> None:
    pass


class SSLSocket:
    __init__ = _use


class SSLObject:
    __init__ = _use


class MemoryBIO:
    __init__ = _use


class SSLContext:
    check_hostname = True
    verify_mode = CERT_REQUIRED
    options = verify_flags = 0
    post_handshake_auth = None
    minimum_version = TLSVersion.TLSv1_2
    maximum_version = TLSVersion.MAXIMUM_SUPPORTED
    _authorities: tuple[object, ...] = ()
    _certificate: object = None
    _ciphers = ""

    def __init__(self, protocol: int = PROTOCOL_TLS_CLIENT) -> None:
        self.protocol = protocol

    def load_verify_locations(
        self, cafile: object = None, capath: object = None, cadata: object = None
    ) -> None:
        self._authorities += tuple(filter(None, (cafile, capath, cadata)))

    def load_cert_chain(self, certfile: object, *_args: object, **_kwargs: object) -> None:
        self._certificate = certfile

    def set_ciphers(self, ciphers: str, /) -> None:
        self._ciphers = ciphers

    load_default_certs = set_default_verify_paths = set_alpn_protocols = _ignore
    wrap_bio = wrap_socket = _use


def create_default_context(purpose: object = None, **locations: object) -> SSLContext:
    context = SSLContext()
    context.load_verify_locations(**locations)
    return context


def _create_unverified_context(*_args: object, **_kwargs: object) -> SSLContext:
    context = SSLContext()
    context.check_hostname = False
    context.verify_mode = CERT_NONE
    return context


_create_default_https_context = create_default_context
_create_stdlib_context = _create_unverified_context
get_default_verify_paths = DefaultVerifyPaths
get_server_certificate = _use
