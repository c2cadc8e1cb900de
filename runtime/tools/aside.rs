use crate::{Cause, Error, Result};

/// Do what may take long on another thread, so that it holds no other call up.
pub(crate) async fn aside<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| Err(Error::failed(Cause::Host, error.to_string())))
}
