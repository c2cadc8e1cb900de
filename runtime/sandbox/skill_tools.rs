//! A bundle's tools, as the gate calls them.

use std::sync::Arc;

use crate::{
    Result, Snapshot,
    bundle::Interface,
    sandbox::{Sandbox, component::ComponentTool},
    terms::full_name,
    tools::{Provenance, SchemaBudget, Tool, composite::Composite},
};

/// What its schemas will cost. A bundle that is over the limit gets none of them compiled.
pub(crate) fn measure(skill: &Snapshot) -> Result<SchemaBudget> {
    let mut budget = SchemaBudget::of_bundle();
    let spent = skill.tools().iter().try_for_each(|tool| budget.spend(&tool.input_schema));
    spent.map(|()| budget).map_err(|error| error.at(skill.place_of("")))
}

pub(crate) fn make(sandbox: &Arc<Sandbox>, skill: &Arc<Snapshot>, index: usize) -> Result<Arc<Tool>> {
    let definition = skill.tools()[index].clone();
    let (name, provenance) = (full_name(skill.name(), &definition.name), Provenance::Skill(skill.clone()));
    match skill.interface().composite(index) {
        Some(spec) => Composite::new(skill, spec)
            .and_then(|composite| Tool::new(&name, definition, provenance, composite))
            .map_err(|error| error.at(skill.place_of(Interface::MANIFEST))),
        None => {
            let backend = ComponentTool::new(sandbox, skill, &definition.name);
            Tool::new(&name, definition, provenance, backend)
                .map_err(|error| error.at(skill.place_of(Interface::TOOLS)))
        }
    }
}
