use std::sync::OnceLock;

use serde::Serialize;
use serde_json::value::RawValue;

use crate::{Access, Grant, HostPattern, Limits, Request, ToolGlob, VariableName, policy::layer::Layer};

const MAX_REFINED: usize = 1024;
const NATIVE: &str = "run this machine's programs, confined";

/// A grant as lists. It describes; the checks are the grant's own. `deny` and the reserved names hold on top of it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct GrantSummary {
    pub read: Vec<String>,
    pub write: Vec<String>,
    pub net: Vec<HostPattern>,
    pub env: Vec<VariableName>,
    pub secrets: Vec<VariableName>,
    /// The hosts that the policy binds those secrets to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub secret_hosts: Vec<HostPattern>,
    /// Beside the skill's own. `a* & *b` stands for the names that match both.
    pub tools: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub native: bool,
    pub limits: Limits,
    #[serde(skip)]
    json: OnceLock<Option<Box<RawValue>>>,
}

impl GrantSummary {
    pub(super) fn of(grant: &Grant) -> Self {
        let places = |kind| {
            let open = grant.reach().iter().filter(|(place, access)| *access >= kind && grant.opens(place, kind));
            distinct(open.map(|(place, _)| place.real.clone()))
        };
        let (mut read, write) = (places(Access::Read), places(Access::Write));
        read.retain(|path| !write.contains(path));
        let net = common(grant, |layer| layer.net.clone(), HostPattern::meet);
        let same = |a: &VariableName, b: &VariableName| (a == b).then(|| a.clone());
        let secrets = |layer: &Layer| Some(layer.secrets.as_ref()?.iter().map(|(name, _)| name.clone()).collect());
        let globs = |layer: &Layer| Some(layer.tools.as_ref()?.iter().map(|glob| vec![glob.clone()]).collect());
        // Patterns that overlap multiply from layer to layer. Past a point, the list stays wider than the grant.
        let refined = std::cell::Cell::new(0);
        let tools = common(grant, globs, |all: &Vec<ToolGlob>, next| {
            let next = next.first().filter(|next| all.iter().all(|glob| glob.overlaps(next)))?;
            let mut all = all.clone();
            if !all.iter().any(|glob| next.matches(glob.as_str())) && refined.replace(refined.get() + 1) < MAX_REFINED {
                all.retain(|glob| !glob.matches(next.as_str()));
                all.push(next.clone());
            }
            Some(all)
        });
        let secrets = common(grant, secrets, same);
        let bound = grant
            .layers()
            .find(|layer| layer.is_policy())
            .and_then(|layer| layer.secrets.as_ref())
            .into_iter()
            .flatten();
        Self {
            read,
            write,
            net,
            env: common(grant, |layer| layer.env.clone(), same),
            secret_hosts: distinct(
                bound
                    .filter(|(name, _)| secrets.contains(name))
                    .flat_map(|(_, scope)| scope)
                    .flat_map(|scope| scope.hosts.clone()),
            ),
            secrets,
            tools: tools.iter().map(|all| all.iter().map(ToolGlob::as_str).collect::<Vec<_>>().join(" & ")).collect(),
            native: grant.layers().any(Layer::is_policy) && grant.check_native().is_ok(),
            limits: *grant.limits(),
            json: OnceLock::new(),
        }
    }

    /// Written once, since every line of the audit log has it.
    pub(crate) fn json(&self) -> Option<&RawValue> {
        self.json.get_or_init(|| serde_json::value::to_raw_value(self).ok()).as_deref()
    }

    /// What was given, a phrase each.
    pub fn given(&self) -> Vec<String> {
        let mut given = Vec::new();
        phrase(&mut given, "read", &self.read);
        phrase(&mut given, "read and write", &self.write);
        phrase(&mut given, "reach", &self.net);
        phrase(&mut given, "see the variables", &self.env);
        phrase(&mut given, "send the secrets", &self.secrets);
        phrase(&mut given, "send them only to", &self.secret_hosts);
        phrase(&mut given, "call", &self.tools);
        given.extend(self.native.then(|| NATIVE.into()));
        given
    }

    /// What was asked for and not given in full, a phrase each.
    pub fn withheld(&self, request: &Request) -> Vec<String> {
        let mut rest = request.clone();
        if !self.write.is_empty() || (request.files == Access::Read && !self.read.is_empty()) {
            rest.files = Access::None;
        }
        rest.net.retain(|host| !self.net.iter().any(|own| own.covers(host)));
        rest.env.retain(|name| !self.env.contains(name));
        rest.secrets.retain(|name| !self.secrets.contains(name));
        rest.tools.retain(|glob| !self.tools.iter().any(|own| own == glob.as_str()));
        rest.native &= !self.native;
        rest.phrases()
    }
}

impl Request {
    /// What is asked for, a phrase each.
    pub fn phrases(&self) -> Vec<String> {
        let mut asked = match self.files {
            Access::None => Vec::new(),
            Access::Read => vec!["read files".into()],
            Access::Write => vec!["write files".into()],
        };
        phrase(&mut asked, "reach", &self.net);
        phrase(&mut asked, "see the variables", &self.env);
        phrase(&mut asked, "send the secrets", &self.secrets);
        phrase(&mut asked, "call", &self.tools);
        asked.extend(self.native.then(|| NATIVE.into()));
        asked
    }
}

fn phrase(phrases: &mut Vec<String>, verb: &str, items: impl IntoIterator<Item: ToString>) {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    if !items.is_empty() {
        phrases.push(format!("{verb} {}", items.join(", ")));
    }
}

/// What the layers' lists have in common, given what two entries have.
fn common<T: PartialEq>(
    grant: &Grant,
    list: impl Fn(&Layer) -> Option<Vec<T>>,
    meet: impl Fn(&T, &T) -> Option<T>,
) -> Vec<T> {
    // The policy's list comes first: it is the operator's, so a stranger's long lists are cut down at once.
    let (policy, others) =
        (grant.layers().filter(|layer| layer.is_policy()), grant.layers().filter(|layer| !layer.is_policy()));
    let both = |all: Vec<T>, next: Vec<T>| distinct(all.iter().flat_map(|a| next.iter().filter_map(|b| meet(a, b))));
    distinct(policy.chain(others).filter_map(list).reduce(both).unwrap_or_default())
}

fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    items.into_iter().fold(Vec::new(), |mut distinct, item| {
        if !distinct.contains(&item) {
            distinct.push(item);
        }
        distinct
    })
}
