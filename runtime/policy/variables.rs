//! Why a cell lacks a variable or a secret.

use crate::{
    Grant, Remedy, VariableName,
    policy::layer::{Layer, Party},
};

impl Grant {
    /// About the first such name that the skill asks for or the policy gives.
    pub(crate) fn why_variable_is_missing(&self, is_missed: impl Fn(&str) -> bool) -> Option<String> {
        let (name, key) = self.own_layers().flat_map(Layer::variables).find(|(name, _)| is_missed(name))?;
        let withholds = |layer: &&Layer| layer.env.is_some() && !layer.variables().any(|own| own == (name, key));
        let Some(lacking) = self.layers().find(withholds) else {
            return Some(format!("`{name}` is granted, and skillcell has no value for it to pass on"));
        };
        match &lacking.party {
            Party::Manifest(skill) => Some(format!(
                "`{name}` was not passed on, since `permissions.{key}` in the skillcell.yaml of `{skill}` does not ask for it"
            )),
            Party::Policy(skill) => {
                let approve = Remedy::Approve { skill: skill.to_string() };
                Some(format!("the policy does not give it `{name}`; the operator can with {approve}"))
            }
            _ => None,
        }
    }
}

impl Layer {
    /// Each with the key under which a manifest asks for it.
    fn variables(&self) -> impl Iterator<Item = (&VariableName, &'static str)> {
        let secrets = self.secrets.iter().flatten().map(|(name, _)| (name, "secrets"));
        self.env.iter().flatten().map(|name| (name, "env")).chain(secrets)
    }
}
