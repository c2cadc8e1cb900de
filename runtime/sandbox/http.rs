//! Outgoing `wasi:http`, handed to the broker.

use http_body_util::{BodyExt, Full};
use hyper::{Request, Response};
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks};

use crate::broker::http::{Client, HttpError};

type Ending = Box<dyn Future<Output = Result<(), Error>> + Send>;

pub(super) struct Http {
    context: WasiHttpCtx,
    hooks: Hooks,
}

struct Hooks(Client);

impl Http {
    pub fn new(client: Client) -> Self {
        let mut context = WasiHttpCtx::new();
        context.set_field_size_limit(64 << 10);
        Self { context, hooks: Hooks(client) }
    }

    pub fn view<'a>(&'a mut self, table: &'a mut wasmtime::component::ResourceTable) -> WasiHttpCtxView<'a> {
        WasiHttpCtxView { hooks: &mut self.hooks, table, ctx: &mut self.context }
    }
}

impl WasiHttpHooks for Hooks {
    fn send_request(
        &mut self,
        request: Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Ending,
    ) -> Box<dyn Future<Output = Result<(Response<WasiBody>, Ending), Error>> + Send> {
        let client = self.0.clone();
        Box::new(async move {
            let patience = options.and_then(|options| {
                Some(options.first_byte_timeout?.saturating_add(options.connect_timeout.unwrap_or_default()))
            });
            let response = client.exchange(request, patience).await.map_err(for_guest)?;
            Ok((
                response.map(|body| Full::new(body).map_err(Error::from).boxed_unsync()),
                Box::new(async { Ok(()) }) as Ending,
            ))
        })
    }

    fn p2_outgoing_body_chunk_size(&mut self) -> usize {
        64 << 10
    }
}

fn for_guest(error: HttpError) -> Error {
    match error {
        HttpError::Denied => Error::HttpRequestDenied,
        HttpError::BadAddress => Error::HttpRequestUriInvalid,
        HttpError::TooManyConnections => Error::ConnectionLimitReached,
        HttpError::RequestTooLarge => Error::HttpRequestBodySize(None),
        HttpError::ResponseTooLarge => Error::HttpResponseBodySize(None),
        HttpError::NameNotFound(why) => Error::DnsError { rcode: Some(why), info_code: None },
        HttpError::ConnectionRefused => Error::ConnectionRefused,
        HttpError::BadCertificate => Error::TlsCertificateError,
        HttpError::Proxy(_) => Error::DestinationUnavailable,
        HttpError::Tls => Error::TlsProtocolError,
        HttpError::TimedOut | HttpError::GivenUp => Error::HttpResponseTimeout,
        HttpError::Broken(cause) => match cause.downcast::<hyper::Error>() {
            Ok(connections) => (*connections).into(),
            Err(other) => other.downcast().map_or(Error::HttpProtocolError, |guests_own| *guests_own),
        },
    }
}
