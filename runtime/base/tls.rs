//! One TLS set-up for cells, upstream servers, providers and downloads.

use tokio_rustls::rustls::{
    ClientConfig, RootCertStore,
    pki_types::{CertificateDer, pem::PemObject},
};

#[allow(deprecated, reason = "ring has no post-quantum key exchange, but is quick to build")]
pub(crate) fn provider() -> std::sync::Arc<tokio_rustls::rustls::crypto::CryptoProvider> {
    tokio_rustls::rustls::crypto::ring::default_provider().into()
}

/// It trusts the system's authorities, and those in `more`, as PEM.
pub(crate) fn config(more: &[Vec<u8>]) -> Option<ClientConfig> {
    let mut roots = RootCertStore::empty();
    let more = more.iter().flat_map(|pem| CertificateDer::pem_slice_iter(pem)).flatten();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs.into_iter().chain(more));
    let config = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions().ok()?;
    Some(config.with_root_certificates(roots).with_no_client_auth())
}

/// For the operator's own endpoints, never a cell's. Requests that carry a key follow no redirect.
#[cfg(any(feature = "gateway", feature = "pipelines", feature = "setup"))]
pub(crate) fn client(follow_redirects: bool) -> crate::Result<reqwest::Client> {
    static SYSTEM: std::sync::LazyLock<Option<ClientConfig>> = std::sync::LazyLock::new(|| config(&[]));
    let failed = |why: String| crate::Error::failed(crate::Cause::Http, format!("cannot set up HTTPS: {why}"));
    let tls = SYSTEM.clone().ok_or_else(|| failed("no protocol version".into()))?;
    let redirects =
        if follow_redirects { reqwest::redirect::Policy::default() } else { reqwest::redirect::Policy::none() };
    reqwest::Client::builder()
        .use_preconfigured_tls(tls)
        .redirect(redirects)
        .build()
        .map_err(|error| failed(error.to_string()))
}

/// An error with its causes, which the HTTP libraries keep out of their own messages.
pub(crate) fn with_causes(error: &(dyn std::error::Error + 'static)) -> String {
    let mut messages: Vec<_> =
        std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string).collect();
    messages.dedup_by(|cause, earlier| earlier.contains(&**cause));
    messages.join(": ")
}
