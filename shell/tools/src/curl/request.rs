//! From the flags to the first request, and from a redirect to the next.

use base64::{Engine, prelude::BASE64_STANDARD};
use percent_encoding::percent_decode_str;
use url::Url;

use crate::curl::{
    body,
    exchange::Request,
    failure::{BAD_ADDRESS, BAD_FLAG, Failure},
    flags::Flags,
};

impl Request {
    pub fn first(flags: &Flags, address: &str) -> Result<Self, Failure> {
        let address = parse_address(flags, address)?;
        let mut request = Self { method: "GET".into(), address, headers: Vec::new(), body: None };
        request.set("User-Agent", flags.user_agent.as_deref().unwrap_or("curl/8.0.0"));
        request.set("Accept", "*/*");
        request.add_body(flags)?;
        request.add_credentials(flags)?;
        if let Some(referer) = &flags.referer {
            request.set("Referer", referer);
        }
        if let Some(range) = &flags.range {
            request.set("Range", &format!("bytes={range}"));
        }
        request.add_given_headers(flags)?;
        if let Some(method) = flags.request.as_deref().or(flags.head.then_some("HEAD")) {
            request.method = method.into();
        }
        Ok(request)
    }

    pub fn redirect(&mut self, flags: &Flags, status: u16, location: &str) -> Result<(), Failure> {
        let next = self.address.join(location).map_err(|error| Failure::new(BAD_ADDRESS, error))?;
        if next.origin() != self.address.origin() {
            self.remove("Authorization");
            self.remove("Cookie");
        }
        let stops_sending = status == 303 || status < 303 && flags.upload_file.is_none();
        if stops_sending && self.body.take().is_some() {
            self.method = flags.request.as_deref().unwrap_or("GET").into();
            self.remove("Content-Type");
        }
        self.address = next;
        Ok(())
    }

    fn add_body(&mut self, flags: &Flags) -> Result<(), Failure> {
        if let Some(file) = &flags.upload_file {
            if self.address.path().ends_with('/') {
                self.address.set_path(&format!("{}{}", self.address.path(), file.rsplit('/').next().unwrap_or(file)));
            }
            (self.method, self.body) = ("PUT".into(), Some(body::read(file)?));
        } else if !flags.form.is_empty() {
            let (kind, form) = body::form(&flags.form)?;
            self.set("Content-Type", &kind);
            (self.method, self.body) = ("POST".into(), Some(form));
        } else if let Some(data) = flags.data.joined()? {
            self.add_data(flags, data);
        }
        Ok(())
    }

    fn add_data(&mut self, flags: &Flags, data: Vec<u8>) {
        if flags.get {
            let before = self.address.query().map(|query| format!("{query}&")).unwrap_or_default();
            return self.address.set_query(Some(&(before + &String::from_utf8_lossy(&data))));
        }
        if flags.data.is_json() {
            self.set("Content-Type", "application/json");
            self.set("Accept", "application/json");
        } else {
            self.set("Content-Type", "application/x-www-form-urlencoded");
        }
        (self.method, self.body) = ("POST".into(), Some(data));
    }

    fn add_credentials(&mut self, flags: &Flags) -> Result<(), Failure> {
        let in_address = format!("{}:{}", self.address.username(), self.address.password().unwrap_or_default());
        let in_address = (in_address != ":").then(|| percent_decode_str(&in_address).decode_utf8_lossy().into());
        if let Some(pair) = flags.user.clone().or(in_address) {
            if !pair.contains(':') {
                return Err(Failure::new(BAD_FLAG, "there is no terminal to ask for a password: give USER:PASSWORD"));
            }
            self.set("Authorization", &format!("Basic {}", BASE64_STANDARD.encode(pair)));
        }
        if let Some(token) = &flags.oauth2_bearer {
            self.set("Authorization", &format!("Bearer {token}"));
        }
        match &flags.cookie {
            Some(cookie) if cookie.contains('=') => self.set("Cookie", cookie),
            Some(_) => return Err(Failure::new(BAD_FLAG, "files of cookies are not supported: give NAME=VALUE")),
            None => {}
        }
        Ok(())
    }

    /// They take the place of curl's own. `Name:` sends none, and `Name;` an empty one.
    fn add_given_headers(&mut self, flags: &Flags) -> Result<(), Failure> {
        let mut lines = Vec::new();
        for header in &flags.header {
            match header.strip_prefix('@') {
                Some(file) => lines.extend(String::from_utf8_lossy(&body::read(file)?).lines().map(String::from)),
                None => lines.push(header.clone()),
            }
        }
        let mut given = Vec::new();
        for line in &lines {
            if let Some((name, value)) = line.split_once(':') {
                self.remove(name);
                given.extend((!value.trim().is_empty()).then(|| (name.into(), value.trim().into())));
            } else if let Some(name) = line.strip_suffix(';') {
                given.push((name.into(), String::new()));
            }
        }
        self.headers.extend(given);
        // The true one is added as it is sent.
        self.remove("Content-Length");
        Ok(())
    }

    fn set(&mut self, name: &str, value: &str) {
        self.remove(name);
        self.headers.push((name.into(), value.into()));
    }

    fn remove(&mut self, name: &str) {
        self.headers.retain(|(known, _)| !known.eq_ignore_ascii_case(name));
    }
}

fn parse_address(flags: &Flags, address: &str) -> Result<Url, Failure> {
    let bad = |why: &str| Failure::new(BAD_ADDRESS, format!("URL rejected: {why}"));
    if address.contains(|c: char| c.is_whitespace()) {
        return Err(bad("Malformed input to a URL function"));
    }
    if !flags.globoff && address.replace("[]", "").replace("//[", "").contains(['{', '[']) {
        return Err(bad("ranges and lists in an address are not supported; with -g they are sent as written"));
    }
    let whole = if address.contains("://") { address.into() } else { format!("http://{address}") };
    Url::parse(&whole).map_err(|error| bad(&error.to_string()))
}
