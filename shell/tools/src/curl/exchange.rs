//! One request and its answer, through `wasi:http`.

use std::{
    io::{Read, Write},
    time::Duration,
};

use url::Url;
use wasip2::{
    clocks::monotonic_clock,
    http::{
        outgoing_handler,
        types::{Fields, Method, OutgoingBody, OutgoingRequest, Scheme},
    },
    io::poll::poll,
};

use crate::curl::failure::{BAD_ADDRESS, BAD_FLAG, BROKEN_ANSWER, Failure, TIMED_OUT, UNSUPPORTED};

#[derive(Clone)]
pub struct Request {
    pub method: String,
    pub address: Url,
    pub headers: Vec<(String, String)>,
    pub body: Option<Vec<u8>>,
}

pub struct Answer {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Answer {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// No packing is asked for, but some servers pack anyway.
    pub fn unpack(&mut self) -> Result<(), Failure> {
        match self.header("content-encoding").filter(|_| !self.body.is_empty()) {
            None | Some("identity") => Ok(()),
            Some("gzip") => {
                let packed = std::mem::take(&mut self.body);
                let read = flate2::read::MultiGzDecoder::new(&*packed).read_to_end(&mut self.body);
                read.map(drop).map_err(|error| Failure::new(BROKEN_ANSWER, error))
            }
            Some(other) => Err(Failure::new(BROKEN_ANSWER, format!("Unrecognized content encoding type: {other}"))),
        }
    }
}

pub fn send(request: &Request, patience: Option<Duration>) -> Result<Answer, Failure> {
    let failed = |error| Failure::of_request(error, request.address.host_str().unwrap_or_default());
    let outgoing = outgoing(request)?;
    let body = outgoing.body().expect("it is taken once");
    let coming = outgoing_handler::handle(outgoing, None).map_err(failed)?;
    // If the request has been refused, its answer says why.
    let _ = body.write().expect("it is taken once").write_all(request.body.as_deref().unwrap_or_default());
    let _ = OutgoingBody::finish(body, None);

    let patience = patience.map_or(u64::MAX, |time| time.as_nanos() as u64);
    poll(&[&coming.subscribe(), &monotonic_clock::subscribe_duration(patience)]);
    let came = coming.get().ok_or_else(|| Failure::new(TIMED_OUT, "Operation timed out"))?;
    let response = came.expect("it is taken once").map_err(failed)?;
    let in_text = |(name, value): (String, Vec<u8>)| (name, String::from_utf8_lossy(&value).into());
    let headers = response.headers().entries().into_iter().map(in_text).collect();
    let (incoming, mut body) = (response.consume().expect("it is taken once"), Vec::new());
    let read = incoming.stream().expect("it is taken once").read_to_end(&mut body);
    read.map_err(|error| Failure::new(BROKEN_ANSWER, error))?;
    Ok(Answer { status: response.status(), headers, body })
}

fn outgoing(request: &Request) -> Result<OutgoingRequest, Failure> {
    let address = &request.address;
    let scheme = match address.scheme() {
        "http" => Scheme::Http,
        "https" => Scheme::Https,
        other => return Err(Failure::new(UNSUPPORTED, format!("Protocol \"{other}\" not supported"))),
    };
    let fields = Fields::new();
    let length = request.body.as_ref().map(|body| ("Content-Length".into(), body.len().to_string()));
    for (name, value) in request.headers.iter().chain(&length) {
        fields
            .append(name, value.as_bytes())
            .map_err(|_| Failure::new(BAD_FLAG, format!("the header `{name}` cannot be sent from the sandbox")))?;
    }
    let outgoing = OutgoingRequest::new(fields);
    outgoing.set_method(&Method::Other(request.method.clone())).map_err(|()| Failure::new(BAD_FLAG, "bad method"))?;
    outgoing
        .set_scheme(Some(&scheme))
        .and(outgoing.set_authority(Some(&address[url::Position::BeforeHost..url::Position::AfterPort])))
        .and(outgoing.set_path_with_query(Some(&address[url::Position::BeforePath..url::Position::AfterQuery])))
        .map_err(|()| Failure::new(BAD_ADDRESS, "URL rejected: Malformed input to a URL function"))?;
    Ok(outgoing)
}
