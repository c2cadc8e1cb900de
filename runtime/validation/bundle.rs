use std::sync::Arc;

use crate::{
    Cause, Remedy, Result, Snapshot, Warning,
    sandbox::{Export, Sandbox, skill_tools},
    tools::{aside, composite::Composite},
    validation::callees::{FindSkill, shortfall},
};

/// Make each tool as a call would, and give what is odd about the bundle.
pub(crate) async fn check(sandbox: &Arc<Sandbox>, skill: &Arc<Snapshot>, find: FindSkill<'_>) -> Result<Vec<Warning>> {
    let mut warnings = Vec::new();
    if !skill.left_out().is_empty() {
        warnings.push(Warning::new(Cause::LeftOut, format!("no part of the bundle: {}", skill.left_out().join(", "))));
    }
    let interface = skill.interface();
    let mut callees = Vec::new();
    skill_tools::measure(skill)?;
    for index in 0..skill.tools().len() {
        let (sandbox, own_skill) = (sandbox.clone(), skill.clone());
        aside(move || skill_tools::make(&sandbox, &own_skill, index)).await?;
        if let Some(spec) = interface.composite(index) {
            callees.extend(Composite::new(skill, spec)?.callees().map(String::from));
        }
    }
    let requested = skill.request().into_iter().flat_map(|request| &request.tools);
    callees.extend(requested.filter(|glob| !glob.is_wildcard()).map(|glob| glob.as_str().into()));
    let mut seen = std::collections::HashSet::new();
    for callee in callees.iter().filter(|callee| seen.insert(*callee)) {
        warnings.extend(shortfall(skill, callee, find));
    }

    if interface.composite(0).is_none() && !skill.tools().is_empty() {
        sandbox.bundled_program(skill, interface.component(), Export::Call).await?;
    } else if skill.file(interface.component()).is_some() {
        let message = format!("its component offers no tools until {} writes tools.json", Remedy::Build);
        warnings.push(Warning::new(Cause::NoTools, message));
    }
    Ok(warnings)
}
