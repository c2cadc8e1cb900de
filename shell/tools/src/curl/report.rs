//! What `-i`, `-v` and `-w` print.

use crate::curl::{
    exchange::{Answer, Request},
    failure::{BAD_FLAG, Failure},
    transfer::Transfer,
};

/// The names of headers reach a cell in lower case, as they do in HTTP/2.
pub fn head(answer: &Answer) -> String {
    let reason = http::StatusCode::from_u16(answer.status).ok().and_then(|status| status.canonical_reason());
    let headers: String = answer.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    format!("HTTP/1.1 {} {}\r\n{headers}\r\n", answer.status, reason.unwrap_or_default())
}

pub fn in_detail(request: &Request, answer: &Answer) -> String {
    let mut lines = vec![format!("> {} {} HTTP/1.1\n", request.method, &request.address[url::Position::BeforePath..])];
    lines.extend(request.headers.iter().map(|(name, value)| format!("> {name}: {value}\n")));
    lines.extend(head(answer).lines().map(|line| format!("< {line}\n")));
    lines.concat()
}

pub fn written_out(format: &str, transfer: &Transfer) -> Result<String, Failure> {
    let format = format.replace("\\n", "\n").replace("\\r", "\r").replace("\\t", "\t").replace("%%", "%");
    let mut parts = format.split("%{");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (name, rest) = part.split_once('}').unwrap_or((part, ""));
        text += &variable(name, transfer)?;
        text += rest;
    }
    Ok(text)
}

fn variable(name: &str, transfer: &Transfer) -> Result<String, Failure> {
    let last = transfer.answers.last();
    let header = |name| last.and_then(|answer| answer.header(name));
    Ok(match name {
        "http_code" | "response_code" => format!("{:03}", transfer.status()),
        "content_type" => header("content-type").unwrap_or_default().into(),
        "num_redirects" => transfer.answers.len().saturating_sub(1).to_string(),
        "redirect_url" => header("location")
            .and_then(|to| transfer.request.address.join(to).ok())
            .map(String::from)
            .unwrap_or_default(),
        "size_download" => last.map_or(0, |answer| answer.body.len()).to_string(),
        "time_total" => format!("{:.6}", transfer.started.elapsed().as_secs_f64()),
        "url_effective" => transfer.request.address.to_string(),
        _ => return Err(Failure::new(BAD_FLAG, format!("the variable `{name}` of --write-out is not supported"))),
    })
}
