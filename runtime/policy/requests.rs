//! A grant's say in a cell's requests.

use crate::{
    Grant, HostPattern, Need, Permission,
    policy::{
        Refusal,
        denial::Advice,
        layer::{Layer, Missing, Party},
    },
    terms::{Endpoint, Outgoing},
};

impl Grant {
    /// Whether it may send any request there. It is for when there is only a name or a connection to go by.
    pub(crate) fn check_host(&self, endpoint: &Endpoint) -> Result<(), Refusal> {
        let value = &endpoint.to_string();
        let reaches = |layer: &Layer| layer.has_host(|host| host.reaches(endpoint));
        let need = || Some(Need::Net(endpoint.clone().into()));
        self.ask(reaches, || Missing { permission: Permission::Net, value, entry: value, need: need() })
    }

    pub(crate) fn check_request(&self, request: &Outgoing) -> Result<(), Refusal> {
        let may_change = |layer: &Layer| request.only_reads() || !matches!(layer.party, Party::ReadOnly(_));
        self.ask_about(request, |layer| layer.has_host(|host| host.matches(request)) && may_change(layer))
    }

    /// For a private address behind a granted name. Only the operator can know it, so no manifest has to.
    pub(crate) fn check_address(&self, request: &Outgoing) -> Result<(), Refusal> {
        self.ask_about(request, |layer| {
            matches!(layer.party, Party::Manifest(_)) || layer.has_host(|host| host.matches(request))
        })
    }

    fn ask_about(&self, request: &Outgoing, allows: impl Fn(&Layer) -> bool) -> Result<(), Refusal> {
        if self.layers().all(&allows) {
            return Ok(());
        }
        let named = self.layers().filter(|layer| !allows(layer)).flat_map(|layer| layer.net.iter().flatten());
        let Lacking { unit, hinted, doubt } = Lacking::of(request, named);
        let (value, need) = (&hinted.to_string(), Some(Need::Net(unit)));
        let asked = self.ask(allows, || Missing { permission: Permission::Net, value, entry: value, need });
        asked.map_err(|refusal| refusal.with_doubt(doubt))
    }

    pub(crate) fn check_secret(&self, name: &str, request: &Outgoing, in_query: bool) -> Result<(), Refusal> {
        let allows = |layer: &Layer| layer.allows_secret(name, request, in_query);
        if self.layers().all(allows) {
            return Ok(());
        }
        let Ok(variable) = name.parse() else { return Err(Refusal::never("that is no variable's name")) };
        let secrets = self.layers().filter(|layer| !allows(layer)).flat_map(|layer| layer.secrets.iter().flatten());
        let bound =
            secrets.filter(|(own, _)| *own == variable).flat_map(|(_, scope)| scope).flat_map(|scope| &scope.hosts);
        let Lacking { unit, hinted, doubt } = Lacking::of(request, bound);
        // A skill can write any variable's placeholder by itself.
        let may_be_asked_for = !in_query && self.secrets_within_reach().contains(&variable);
        let (value, need) = (&format!("{name}@{hinted}"), may_be_asked_for.then_some(Need::Secret(variable, unit)));
        let asked = self.ask(allows, || Missing { permission: Permission::Secret, value, entry: name, need });
        asked.map_err(|mut refusal| {
            if in_query && matches!(refusal.advice, Advice::Allow { .. }) {
                refusal.advice = Advice::Words(format!(
                    "a rule would allow it with `secrets: {{{name}: {{hosts: [\"{hinted}\"], query: true}}}}`"
                ));
            }
            refusal.with_doubt(doubt)
        })
    }
}

/// What the lists that refuse a request lack.
struct Lacking {
    unit: HostPattern,
    /// The whole host, unless a list has a part of it already.
    hinted: HostPattern,
    doubt: Option<&'static str>,
}

impl Lacking {
    fn of<'a>(request: &Outgoing, listed: impl Iterator<Item = &'a HostPattern>) -> Self {
        match listed.filter(|host| host.reaches(&request.endpoint)).map(HostPattern::depth).max() {
            Some(depth) => Self { unit: request.unit(depth), hinted: request.unit(depth), doubt: request.doubt() },
            None => Self { unit: request.unit(0), hinted: request.endpoint.clone().into(), doubt: None },
        }
    }
}

impl Refusal {
    /// Nobody is asked about a request that may be meant to get round a rule.
    fn with_doubt(self, doubt: Option<&str>) -> Self {
        let Some(doubt) = doubt else { return self };
        let reason = format!("{}, since {doubt}", self.reason);
        Self { need: None, ..self.because(reason) }
    }
}
