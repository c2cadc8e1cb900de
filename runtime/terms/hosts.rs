use std::{fmt, net::IpAddr, str::FromStr};

/// Where HTTP requests may go: `api.example.com`, `*.example.com`, `example.com:8443` or `http://127.0.0.1:8080`.
///
/// Without `http://` it means HTTPS, and without a port the scheme's own. A wildcard stands for one or more labels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostPattern {
    endpoint: Endpoint,
    subdomains: bool,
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
    pub(crate) fn matches(&self, endpoint: &Endpoint) -> bool {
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
        self.matches(&Endpoint { host: host.clone(), ..self.endpoint.clone() })
    }

    pub(crate) fn port(&self) -> u16 {
        self.endpoint.port
    }

    /// Whether this matches every request that `other` does.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        self == other || (self.matches(&other.endpoint) && (self.subdomains || !other.subdomains))
    }

    /// The one endpoint that this names, unless it is a wildcard.
    pub(crate) fn exact(&self) -> Option<&Endpoint> {
        (!self.subdomains).then_some(&self.endpoint)
    }
}

impl FromStr for HostPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        parse(&text.to_ascii_lowercase()).ok_or_else(|| {
            format!(
                "`{text}` is not a host; write `api.example.com`, `*.example.com` or `http://host:8080`, with no path"
            )
        })
    }
}

fn parse(text: &str) -> Option<HostPattern> {
    let (tls, rest) = match text.split_once("://") {
        None => (true, text),
        Some(("https", rest)) => (true, rest),
        Some(("http", rest)) => (false, rest),
        Some(_) => return None,
    };
    let rest = rest.strip_suffix('/').unwrap_or(rest);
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
    (!wild_address).then_some(HostPattern { endpoint: Endpoint { tls, host, port }, subdomains })
}

impl Target {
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
        Self { endpoint, subdomains: false }
    }
}

impl fmt::Display for HostPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Endpoint { tls, host, port } = &self.endpoint;
        write!(f, "{}{}", if *tls { "" } else { "http://" }, if self.subdomains { "*." } else { "" })?;
        match host {
            Target::Name(name) => write!(f, "{name}")?,
            Target::Address(IpAddr::V4(address)) => write!(f, "{address}")?,
            Target::Address(IpAddr::V6(address)) => write!(f, "[{address}]")?,
        }
        if *port == default_port(*tls) { Ok(()) } else { write!(f, ":{port}") }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        HostPattern::from(self.clone()).fmt(f)
    }
}

crate::as_string!(HostPattern);
