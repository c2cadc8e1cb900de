/// Why a request got no answer. A refusal or a limit has been recorded already.
#[derive(Debug)]
pub(crate) enum HttpError {
    Denied,
    /// No grant could name it.
    BadAddress,
    TooManyConnections,
    RequestTooLarge,
    ResponseTooLarge,
    NameNotFound(String),
    ConnectionRefused,
    BadCertificate,
    Tls,
    TimedOut,
    /// The connection broke, or the guest's own body did.
    Broken(Box<dyn std::error::Error + Send + Sync>),
}

impl From<hyper::Error> for HttpError {
    fn from(error: hyper::Error) -> Self {
        Self::Broken(error.into())
    }
}
