use std::{fmt, net::IpAddr, str::FromStr};

use crate::terms::{
    Outgoing,
    host_part::{self, HostPart},
};

/// Where HTTP requests may go: `api.example.com`, `*.example.com`, `example.com:8443` or `http://127.0.0.1:8080`.
///
/// Without `http://` it means HTTPS, and without a port the scheme's own. A wildcard stands for one or more labels.
/// Methods before it and a path after it narrow it, as in `GET,HEAD api.github.com/repos/acme`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostPattern {
    endpoint: Endpoint,
    subdomains: bool,
    part: HostPart,
}

/// The scheme, host and port of one request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Endpoint {
    pub tls: bool,
    pub host: Target,
    pub port: u16,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Name(String),
    Address(IpAddr),
}

impl HostPattern {
    pub(super) fn part_of(endpoint: Endpoint, part: HostPart) -> Self {
        Self { endpoint, subdomains: false, part }
    }

    pub(crate) fn matches(&self, request: &Outgoing) -> bool {
        self.reaches(&request.endpoint) && self.part.matches(request.sure_method(), request.sure_path())
    }

    /// Whether it matches some request to this endpoint.
    pub(crate) fn reaches(&self, endpoint: &Endpoint) -> bool {
        let own = &self.endpoint;
        let host = match (&own.host, &endpoint.host) {
            (Target::Name(domain), Target::Name(name)) if self.subdomains => {
                name.strip_suffix(domain).is_some_and(|labels| labels.ends_with('.'))
            }
            (own, other) => own == other,
        };
        host && own.tls == endpoint.tls && own.port == endpoint.port
    }

    /// Whether it names this host, on whatever port and by whatever scheme.
    pub(crate) fn names(&self, host: &Target) -> bool {
        self.reaches(&Endpoint { host: host.clone(), ..self.endpoint.clone() })
    }

    pub(crate) fn port(&self) -> u16 {
        self.endpoint.port
    }

    pub(crate) fn is_address(&self) -> bool {
        matches!(self.endpoint.host, Target::Address(_))
    }

    /// The segments of its path.
    pub(crate) fn depth(&self) -> usize {
        self.part.depth()
    }

    /// The requests that both match, if there are any.
    pub(crate) fn meet(&self, other: &Self) -> Option<Self> {
        let holds = |wide: &Self, narrow: &Self| match narrow.subdomains {
            true => wide.subdomains && (wide.endpoint == narrow.endpoint || wide.reaches(&narrow.endpoint)),
            false => wide.reaches(&narrow.endpoint),
        };
        let narrower = if holds(self, other) { other } else { holds(other, self).then_some(self)? };
        Some(Self { part: self.part.meet(&other.part)?, ..narrower.clone() })
    }

    /// Whether this matches every request that `other` does.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        self.meet(other).as_ref() == Some(other)
    }

    /// The one endpoint that this names, unless it is a wildcard.
    pub(crate) fn exact(&self) -> Option<&Endpoint> {
        (!self.subdomains).then_some(&self.endpoint)
    }

    /// Its methods, with commas between them, and the rest.
    pub(crate) fn methods_and_address(&self) -> (String, String) {
        (self.part.methods.join(","), format!("{}{}", self.endpoint.spelled(self.subdomains), self.part.prefix))
    }

    /// The error does not repeat the text.
    pub(crate) fn parse(text: &str) -> Result<Self, &'static str> {
        if host_part::method(text).is_some() {
            return Err("a method needs a host after it, and in YAML an entry with a comma needs quotes");
        }
        let (methods, address) = text.trim().rsplit_once(' ').unwrap_or(("", text.trim()));
        let host_starts = address.find("://").map_or(0, |scheme| scheme + "://".len());
        let (host, path) =
            address.split_at(address[host_starts..].find('/').map_or(address.len(), |at| host_starts + at));
        let whole = parse_host(&host.to_ascii_lowercase())
            .ok_or("write `api.example.com`, `*.example.com`, `http://host:8080` or `GET api.example.com/v1`")?;
        Ok(Self { part: HostPart::parse(methods, path)?, ..whole })
    }
}

impl FromStr for HostPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse(text).map_err(|why| format!("`{text}` is not a host; {why}"))
    }
}

fn parse_host(text: &str) -> Option<HostPattern> {
    let (tls, rest) = match text.split_once("://") {
        None => (true, text),
        Some(("https", rest)) => (true, rest),
        Some(("http", rest)) => (false, rest),
        Some(_) => return None,
    };
    let (host, port) = match rest.rsplit_once(':') {
        Some((host, port)) if !rest.ends_with(']') => (host, port.parse().ok().filter(|port| *port != 0)?),
        _ => (rest, default_port(tls)),
    };
    let (subdomains, host) = host.strip_prefix("*.").map_or((false, host), |domain| (true, domain));
    let host = match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
        Some(address) => Target::Address(IpAddr::V6(address.parse().ok()?).to_canonical()),
        None => host.parse().map(|v4| Target::Address(IpAddr::V4(v4))).ok().or_else(|| domain(host))?,
    };
    let wild_address = subdomains && matches!(host, Target::Address(_));
    (!wild_address).then_some(HostPattern { subdomains, ..Endpoint { tls, host, port }.into() })
}

impl Endpoint {
    /// From a URL's scheme and authority. None for what no grant could name, such as a user name or an address in octal.
    pub fn parse(origin: &str) -> Option<Self> {
        parse_host(&origin.to_ascii_lowercase())?.exact().cloned()
    }

    fn spelled(&self, subdomains: bool) -> String {
        let Self { tls, host, port } = self;
        let (scheme, wildcard) = (if *tls { "" } else { "http://" }, if subdomains { "*." } else { "" });
        let port = if *port == default_port(*tls) { String::new() } else { format!(":{port}") };
        format!("{scheme}{wildcard}{host}{port}")
    }
}

impl Target {
    pub fn is_this_machine(&self) -> bool {
        match self {
            Self::Address(address) => address.is_loopback(),
            Self::Name(name) => name == "localhost" || name.ends_with(".localhost"),
        }
    }

    /// None for a name that no grant could have.
    pub fn named(name: &str) -> Option<Self> {
        domain(&name.to_ascii_lowercase())
    }
}

fn domain(name: &str) -> Option<Target> {
    let name = name.strip_suffix('.').unwrap_or(name);
    let label =
        |label: &str| !label.is_empty() && label.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b));
    // Resolvers read `127.1` and `0x7f000001` as addresses.
    let numeric = name.rsplit('.').next()?.starts_with(|c: char| c.is_ascii_digit());
    (name.len() <= 253 && !numeric && name.split('.').all(label)).then(|| Target::Name(name.into()))
}

fn default_port(tls: bool) -> u16 {
    if tls { 443 } else { 80 }
}

impl From<Endpoint> for HostPattern {
    fn from(endpoint: Endpoint) -> Self {
        Self::part_of(endpoint, HostPart::default())
    }
}

impl fmt::Display for HostPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (methods, address) = self.methods_and_address();
        write!(f, "{methods}{}{address}", if methods.is_empty() { "" } else { " " })
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelled(false))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => write!(f, "{name}"),
            Self::Address(IpAddr::V4(address)) => write!(f, "{address}"),
            Self::Address(IpAddr::V6(address)) => write!(f, "[{address}]"),
        }
    }
}

crate::as_string!(HostPattern);
