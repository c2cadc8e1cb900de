/// Why a request got no answer. A refusal or a limit has been recorded already.
#[derive(Debug, thiserror::Error)]
pub(crate) enum HttpError {
    #[error("it was refused")]
    Denied,
    #[error("no grant could name its address")]
    BadAddress,
    #[error("too many connections are open")]
    TooManyConnections,
    #[error("its body is too large")]
    RequestTooLarge,
    #[error("its answer is too large")]
    ResponseTooLarge,
    #[error("its name was not found: {0}")]
    NameNotFound(String),
    #[error("nothing took the connection")]
    ConnectionRefused,
    #[error("this machine does not trust its certificate")]
    BadCertificate,
    #[error("TLS could not be agreed")]
    Tls,
    #[error("{0}")]
    Proxy(String),
    #[error("it gave no answer in time")]
    TimedOut,
    #[error("the program stopped waiting while the operator was asked, so it was not sent")]
    GivenUp,
    /// Or the guest's own body did.
    #[error("the connection broke")]
    Broken(Box<dyn std::error::Error + Send + Sync>),
}

impl From<hyper::Error> for HttpError {
    fn from(error: hyper::Error) -> Self {
        Self::Broken(error.into())
    }
}
