//! Why a server gave no answer, in a user's words.

use rmcp::{ServiceError, service::ClientInitializeError, transport::streamable_http_client::StreamableHttpError};

use crate::{base::tls, upstream::messages::NO_ANSWER};

pub(super) enum Failure {
    /// The words follow the server's name in a sentence.
    Words(String),
    WantsLogin,
    /// It has read our greeting and does not take it, so it may be of a revision that has none.
    Refused(String),
}

impl From<ClientInitializeError> for Failure {
    fn from(error: ClientInitializeError) -> Self {
        match error {
            ClientInitializeError::TransportError { error, .. } => Self::of_transport(&*error.error),
            ClientInitializeError::JsonRpcError(error) if error.code == NO_ANSWER => Self::Words(error.message.into()),
            ClientInitializeError::JsonRpcError(error) => {
                Self::Refused(format!("refused the greeting: {}", error.message))
            }
            ClientInitializeError::NoCompatibleProtocolVersion { server_supported, .. } => {
                let revisions: Vec<_> = server_supported.iter().map(ToString::to_string).collect();
                Self::Words(format!("speaks only the revisions {}", revisions.join(", ")))
            }
            ClientInitializeError::ResponseDecode { path, source, .. } => {
                Self::Words(format!("gave a greeting that does not parse: {path} {source}"))
            }
            ClientInitializeError::ConnectionClosed(_) => Self::Words("closed the connection".into()),
            _ => Self::Words("did not greet as an MCP server does".into()),
        }
    }
}

impl From<ServiceError> for Failure {
    fn from(error: ServiceError) -> Self {
        Self::Words(match error {
            ServiceError::TransportSend(error) => return Self::of_transport(&*error.error),
            ServiceError::McpError(error) if error.code == NO_ANSWER => error.message.into(),
            ServiceError::McpError(error) => format!("answered: {}", error.message),
            ServiceError::TransportClosed => "closed the connection".into(),
            other => format!("gave no answer: {other}"),
        })
    }
}

impl Failure {
    fn of_transport(error: &(dyn std::error::Error + 'static)) -> Self {
        match error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
            Some(StreamableHttpError::AuthRequired(_)) => Self::WantsLogin,
            Some(StreamableHttpError::UnexpectedServerResponse(words)) if words.starts_with("answered 400") => {
                Self::Refused(words.to_string())
            }
            Some(StreamableHttpError::UnexpectedServerResponse(words)) => Self::Words(words.to_string()),
            Some(StreamableHttpError::Client(error)) => {
                Self::Words(format!("cannot be reached: {}", tls::with_causes(error)))
            }
            _ => Self::Words(format!("gave no answer: {}", tls::with_causes(error))),
        }
    }
}
