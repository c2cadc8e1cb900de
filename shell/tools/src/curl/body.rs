//! What a request sends: data, a form or a file.

use std::hash::{BuildHasher, RandomState};

use clap::{Arg, ArgAction, ArgMatches, Command, FromArgMatches};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

use crate::curl::failure::{BAD_FLAG, CANNOT_READ, Failure};

const DATA_FLAGS: [&str; 5] = ["data", "data-raw", "data-binary", "data-urlencode", "json"];
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The data flags and their values, in the order of the command line.
pub struct Data(Vec<(&'static str, String)>);

impl clap::Args for Data {
    fn augment_args(command: Command) -> Command {
        let flag = |name| Arg::new(name).long(name).action(ArgAction::Append).allow_hyphen_values(true);
        command.args(DATA_FLAGS.map(flag)).mut_arg("data", |data| data.short('d'))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Data {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut found = Vec::new();
        for flag in DATA_FLAGS {
            let values = matches.get_many::<String>(flag).into_iter().flatten();
            let places = matches.indices_of(flag).into_iter().flatten();
            found.extend(places.zip(values).map(|(place, value)| (place, flag, value.clone())));
        }
        found.sort();
        Ok(Self(found.into_iter().map(|(_, flag, value)| (flag, value)).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

impl Data {
    pub fn is_json(&self) -> bool {
        self.0.iter().any(|(flag, _)| *flag == "json")
    }

    /// None if there are no data flags.
    pub fn joined(&self) -> Result<Option<Vec<u8>>, Failure> {
        let pieces: Vec<_> = self.0.iter().map(|(flag, value)| piece(flag, value)).collect::<Result<_, _>>()?;
        let between: &[u8] = if self.is_json() { b"" } else { b"&" };
        Ok((!pieces.is_empty()).then(|| pieces.join(between)))
    }
}

fn piece(flag: &str, value: &str) -> Result<Vec<u8>, Failure> {
    Ok(match (flag, value.strip_prefix('@')) {
        ("data-urlencode", _) => encoded_pair(value)?.into(),
        ("data", Some(file)) => read(file)?.into_iter().filter(|byte| !b"\r\n\0".contains(byte)).collect(),
        ("data-binary" | "json", Some(file)) => read(file)?,
        _ => value.into(),
    })
}

/// From `name=content`, `name@file`, or either with no name.
fn encoded_pair(value: &str) -> Result<String, Failure> {
    let (name, content) = match (value.split_once('='), value.split_once('@')) {
        (Some((name, content)), _) => (name, content.into()),
        (None, Some((name, file))) => (name, read(file)?),
        (None, None) => ("", value.into()),
    };
    let content = percent_encode(&content, ESCAPED).to_string().replace("%20", "+");
    Ok(if name.is_empty() { content } else { format!("{name}={content}") })
}

pub fn read(file: &str) -> Result<Vec<u8>, Failure> {
    std::fs::read(if file == "-" { "/dev/stdin" } else { file })
        .map_err(|error| Failure::new(CANNOT_READ, format!("Failed to open {file}: {}", system::describe(&error))))
}

/// The content type and the body.
pub fn form(fields: &[String]) -> Result<(String, Vec<u8>), Failure> {
    let boundary = format!("------------------------{:016x}", RandomState::new().hash_one(fields));
    let mut body = Vec::new();
    for field in fields {
        body.extend(format!("--{boundary}\r\n").bytes());
        body.extend(form_part(field)?);
        body.extend(b"\r\n");
    }
    body.extend(format!("--{boundary}--\r\n").bytes());
    Ok((format!("multipart/form-data; boundary={boundary}"), body))
}

/// From `name=text`, `name=<file` or `name=@file`, with `;type=` and `;filename=` after it.
fn form_part(field: &str) -> Result<Vec<u8>, Failure> {
    let (name, value) = field.split_once('=').ok_or_else(|| Failure::new(BAD_FLAG, "-F needs NAME=VALUE"))?;
    let mut parts = value.split(';');
    let value = parts.next().unwrap_or_default().trim_matches('"');
    let upload = value.strip_prefix('@').map(|file| file.trim_matches('"'));
    let (mut file_name, mut kind) = (upload.and_then(|file| file.rsplit('/').next()), upload.map(type_of));
    for part in parts {
        match part.trim().split_once('=') {
            Some(("type", given)) => kind = Some(given),
            Some(("filename", given)) => file_name = Some(given.trim_matches('"')),
            _ => return Err(Failure::new(BAD_FLAG, format!("`;{part}` in a form's field is not supported"))),
        }
    }
    let mut head = format!("Content-Disposition: form-data; name=\"{name}\"");
    head.extend(file_name.map(|file_name| format!("; filename=\"{file_name}\"")));
    head.extend(kind.map(|kind| format!("\r\nContent-Type: {kind}")));
    let content = upload.or(value.strip_prefix('<')).map_or_else(|| Ok(value.into()), read)?;
    Ok([head.as_bytes(), b"\r\n\r\n", &content].concat())
}

/// curl knows these and no others.
fn type_of(file: &str) -> &'static str {
    match file.rsplit('.').next().unwrap_or_default().to_lowercase().as_str() {
        "gif" => "image/gif",
        "htm" | "html" => "text/html",
        "jpeg" | "jpg" => "image/jpeg",
        "pdf" => "application/pdf",
        "png" => "image/png",
        "svg" => "image/svg+xml",
        "txt" => "text/plain",
        "xml" => "application/xml",
        _ => "application/octet-stream",
    }
}
