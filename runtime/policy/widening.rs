//! What the operator's answer to a question can add to a grant. Only the skill's own share of the policy moves.

use std::sync::Arc;

use crate::{
    Access, Grant, HostPattern, Need, SkillName, VariableName,
    policy::{
        Place,
        layer::{Layer, Party},
    },
};

impl Grant {
    /// Where a rule that the operator's answer makes would hold.
    pub(crate) fn project(&self) -> &str {
        &self.bans().project
    }

    /// Whether it is that of a model's code, which has none of the skill's rules.
    pub(crate) fn lacks_rules(&self) -> bool {
        self.layers().any(|layer| matches!(layer.party, Party::Defaults(_)))
    }

    /// Whether the policy's share of it has this.
    pub(crate) fn has(&self, need: &Need) -> bool {
        let covers = |hosts: &[HostPattern], wanted| hosts.iter().any(|host: &HostPattern| host.covers(wanted));
        self.layers().filter(|layer| layer.is_policy()).all(|layer| match need {
            Need::Read(path) => layer.allows_path(path, Access::Read),
            Need::Write(path) => layer.allows_path(path, Access::Write),
            Need::Net(wanted) => layer.has_host(|host| host.covers(wanted)),
            Need::Secret(name, wanted) => {
                let bound = layer.secrets.iter().flatten().filter(|(own, _)| own == name);
                bound.flat_map(|(_, scope)| scope).any(|scope| covers(&scope.hosts, wanted))
            }
            Need::Tool(tool) => layer.tools.iter().flatten().any(|glob| glob.matches(tool.as_str())),
            Need::Native => layer.native,
        })
    }

    /// With one more permission from the operator. `for_model` is whether it was given to a model's code.
    pub(crate) fn widened(&self, skill: &SkillName, need: &Need, for_model: bool) -> Self {
        self.with_layers(|layer| match &layer.party {
            Party::Policy(own) if own == skill => Some(Arc::new(layer.with(need))),
            Party::Defaults(own) if own == skill && for_model => Some(Arc::new(layer.with(need))),
            _ => Some(layer.clone()),
        })
    }

    /// What a model's code would gain from `commands`, a phrase each.
    pub(crate) fn kept_from_model(&self) -> Vec<String> {
        let with_rules = self.with_layers(|layer| (!matches!(layer.party, Party::Defaults(_))).then(|| layer.clone()));
        let has = self.summary().given();
        with_rules.summary().given().into_iter().filter(|phrase| !has.contains(phrase)).collect()
    }

    /// The layers that no answer moves.
    fn ceiling(&self) -> impl Iterator<Item = &Layer> {
        self.layers().filter(|layer| !self.is_holders_policy(layer))
    }

    /// Whether an answer could let it reach a host for which `is_wanted` holds.
    pub(crate) fn could_reach(&self, is_wanted: impl Fn(&HostPattern) -> bool) -> bool {
        self.ceiling().all(|layer| layer.net.as_ref().is_none_or(|hosts| hosts.iter().any(&is_wanted)))
    }

    /// Each host that the manifest, the policy or a caller names.
    pub(crate) fn named_hosts(&self) -> impl Iterator<Item = &HostPattern> {
        self.layers().flat_map(|layer| layer.net.iter().flatten())
    }

    /// The secrets that its manifest or its rules name, and that an answer could let it send.
    pub(crate) fn secrets_within_reach(&self) -> Vec<VariableName> {
        let lists = |layer: &Layer, name: &VariableName| {
            layer.secrets.as_ref().is_none_or(|secrets| secrets.iter().any(|(own, _)| own == name))
        };
        let own = self.layers().filter(|layer| matches!(layer.party, Party::Manifest(_) | Party::Policy(_)));
        let named = own.flat_map(|layer| layer.secrets.iter().flatten()).map(|(name, _)| name);
        named.filter(|name| self.ceiling().all(|layer| lists(layer, name))).cloned().collect()
    }
}

impl Layer {
    fn with(&self, need: &Need) -> Self {
        let mut layer = self.clone();
        // The path had no link in it when the operator saw it. One that is there now is not followed.
        let place = |path: &str| Place {
            ignores_case: Place::resolve(path.as_ref()).is_ok_and(|place| place.ignores_case),
            ..Place::exact(path)
        };
        let more = need.as_allow();
        layer.places.get_or_insert_default().extend(match need {
            Need::Read(path) => Some((place(path), Access::Read)),
            Need::Write(path) => Some((place(path), Access::Write)),
            _ => None,
        });
        layer.net.get_or_insert_default().extend(more.net);
        layer.secrets.get_or_insert_default().extend(more.secrets.into_iter().map(|(name, scope)| (name, Some(scope))));
        layer.tools.get_or_insert_default().extend(more.tools);
        layer.native |= more.native;
        layer
    }
}
