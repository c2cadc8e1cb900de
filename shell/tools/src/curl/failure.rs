use wasip2::http::types::ErrorCode;

pub const UNSUPPORTED: i32 = 1;
pub const BAD_FLAG: i32 = 2;
pub const BAD_ADDRESS: i32 = 3;
const NO_SUCH_HOST: i32 = 6;
const NO_CONNECTION: i32 = 7;
pub const HTTP_ERROR: i32 = 22;
pub const CANNOT_WRITE: i32 = 23;
pub const CANNOT_READ: i32 = 26;
pub const TIMED_OUT: i32 = 28;
const TLS: i32 = 35;
pub const TOO_MANY_REDIRECTS: i32 = 47;
pub const BROKEN_ANSWER: i32 = 56;
const BAD_CERTIFICATE: i32 = 60;
const TOO_LARGE: i32 = 63;

/// With the exit code that curl has for it.
pub struct Failure {
    pub code: i32,
    pub message: String,
}

impl Failure {
    pub fn new(code: i32, message: impl ToString) -> Self {
        Self { code, message: message.to_string() }
    }

    pub fn of_request(error: ErrorCode, host: &str) -> Self {
        let (code, message) = match error {
            ErrorCode::DnsError(_) => (NO_SUCH_HOST, format!("Could not resolve host: {host}")),
            ErrorCode::HttpRequestDenied => (NO_CONNECTION, format!("Failed to connect to {host}: not allowed")),
            ErrorCode::ConnectionRefused => (NO_CONNECTION, format!("Failed to connect to {host}: Connection refused")),
            ErrorCode::HttpResponseTimeout => (TIMED_OUT, "Operation timed out".into()),
            ErrorCode::HttpRequestUriInvalid => (BAD_ADDRESS, "URL rejected: Bad hostname".into()),
            ErrorCode::TlsCertificateError => (BAD_CERTIFICATE, "SSL certificate problem".into()),
            ErrorCode::TlsProtocolError => (TLS, "SSL connect error".into()),
            ErrorCode::HttpRequestBodySize(_) | ErrorCode::HttpResponseBodySize(_) => {
                (TOO_LARGE, "the call went past its limit on HTTP bodies".into())
            }
            other => (BROKEN_ANSWER, format!("Failure when receiving data from the peer: {other}")),
        };
        Self { code, message }
    }

    pub fn is_connection_refused(&self) -> bool {
        self.code == NO_CONNECTION
    }
}
