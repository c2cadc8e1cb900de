//! Taking single grants out of a rule.

use std::path::{Path, PathBuf};

use crate::{Allow, Rule};

/// The grants to take out of a skill's rules. For a limit, any value stands for the limit itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Revocation {
    pub allow: Allow,
    pub commands: bool,
    pub reveal: bool,
    pub packages: bool,
    /// Only from the rules that are bound to this project. With no grant beside it, those rules go whole.
    pub project: Option<PathBuf>,
}

impl Revocation {
    /// `resolve` gives the one spelling in which two paths are compared.
    pub(crate) fn apply(&self, rule: &mut Rule, resolve: impl Fn(&Path) -> PathBuf) {
        if let Some(project) = &self.project {
            if rule.project.as_deref().map(&resolve).as_ref() != Some(project) {
                return;
            }
            if *self == (Self { project: self.project.clone(), ..Self::default() }) {
                *rule = Rule::new(rule.name.clone(), rule.binding.clone(), Allow::default());
            }
        }
        let (own, gone) = (&mut rule.allow, &self.allow);
        let is_among = |path: &Path, paths: &[PathBuf]| paths.iter().any(|other| resolve(other) == resolve(path));
        own.read.retain(|path| !is_among(path, &gone.read));
        own.write.retain(|path| !is_among(path, &gone.write));
        own.net.retain(|host| !gone.net.contains(host));
        own.env.retain(|name| !gone.env.contains(name));
        own.tools.retain(|glob| !gone.tools.contains(glob));
        for (name, unbound) in &gone.secrets {
            own.secrets.retain_mut(|(own_name, scope)| {
                if own_name != name {
                    return true;
                }
                scope.hosts.retain(|host| !unbound.hosts.contains(host));
                !scope.hosts.is_empty()
            });
        }
        own.native &= !gone.native;
        own.limits = own.limits.without(&gone.limits);
        rule.commands &= !self.commands;
        rule.reveal &= !self.reveal;
        if self.packages {
            rule.packages = Default::default();
            rule.wheels.clear();
        }
    }
}
