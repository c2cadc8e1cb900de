use std::sync::Arc;

use crate::{Access, Cause, Request, Snapshot, Warning, terms::split_name};

/// The host's skill of this name.
pub(crate) type FindSkill<'a> = &'a (dyn Fn(&str) -> Option<Arc<Snapshot>> + Sync);

/// A callee gets no more than its caller has, so the caller must ask for what the callee needs.
pub(super) fn shortfall(caller: &Snapshot, tool: &str, find: FindSkill<'_>) -> Option<Warning> {
    let (owner, own) = (split_name(tool)?.0, caller.request()?);
    if *owner == **caller.name() {
        return None;
    }
    let callee = find(owner).or_else(|| Snapshot::bundled(owner).ok().map(Arc::new));
    let needs = callee.and_then(|callee| callee.request().cloned()).unwrap_or_default();
    let mut lacks = Request { files: if needs.files > own.files { needs.files } else { Access::None }, ..needs };
    lacks.tools.extend(tool.parse().ok());
    lacks.net.retain(|host| !own.net.iter().any(|own| own.covers(host)));
    lacks.env.retain(|name| !own.env.contains(name));
    lacks.secrets.retain(|name| !own.secrets.contains(name));
    lacks.tools.retain(|glob| !own.tools.iter().any(|own| own.matches(glob.as_str())));
    let lacks = lacks.phrases().join("; ");
    (!lacks.is_empty()).then(|| {
        Warning::new(Cause::CalleeNeeds, format!("to use `{tool}`, its `permissions` must also ask to {lacks}"))
    })
}
