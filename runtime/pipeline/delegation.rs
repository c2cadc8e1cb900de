//! What a step hands down, and how it narrows what it was handed.

use crate::{
    Call, Cause, Error, Result, ToolGlob,
    pipeline::definition::Stage,
    policy::{Act, Narrowing, Refusal},
    terms::split_name,
    tools::delegation::{Delegation, Skills},
};

impl Stage {
    /// What holds at this step, and the call narrowed to it.
    pub(super) async fn enter(&self, call: &Call) -> Result<(Delegation, Call)> {
        let (step, mut here) = (&self.written, call.delegation());
        let named = step.provider.as_ref().or(here.default_provider.as_ref().filter(|_| here.provider.is_none()));
        here.provider = named.map(|name| self.config.provider(name)).transpose()?.or(here.provider);
        here.profile = step.profile.as_ref().map(|name| self.config.profile(name)).transpose()?.or(here.profile);
        if let Some(names) = &step.skills {
            here.skills = Some(self.select(call, &here, names)?);
        }
        here.offers_tools = step.tools.is_some() || (here.offers_tools && step.tool.is_none());

        let mut below = call.clone();
        if let Some(provider) = &here.provider {
            let (by, servers) = (Some(format!("the provider `{}`", provider.name)), provider.mcp_servers.clone());
            // A provider serves many pipelines, so its list may name tools that are not there today.
            let tools = full_names(call, provider.tools.as_deref(), false).await?;
            below = below.narrowed(Narrowing { by, tools, servers, ..Narrowing::default() });
        }
        let tools = full_names(call, step.tools.as_deref(), true).await?;
        let narrowing = Narrowing {
            by: Some(self.label.clone()),
            read_only_tools: step.tool.is_some() && tools.is_none(),
            tools,
            ..Narrowing::default()
        };
        let below = below.narrowed(narrowing).with_delegation(here.clone());
        Ok((here, below))
    }

    /// The skills for a prompt at this step.
    pub(super) fn skills(&self, call: &Call, here: &Delegation) -> Result<Skills> {
        here.skills.clone().map_or_else(
            || self.select(call, here, here.provider.as_ref().map_or(&[], |provider| &provider.default_skills)),
            Ok,
        )
    }

    fn select(&self, call: &Call, here: &Delegation, names: &[String]) -> Result<Skills> {
        let own = here.provider.as_ref().map_or(&[][..], |provider| &provider.skills);
        let mut chosen = Skills::new();
        for name in names {
            let found = match own.iter().find(|skill| **skill.name() == **name) {
                _ if name == "*" && here.provider.is_none() => {
                    return Err(Error::invalid(
                        Cause::Pipeline,
                        "`*` stands for a provider's skills, and there is no `provider`",
                    ));
                }
                _ if name == "*" => own.to_vec(),
                Some(skill) => vec![skill.clone()],
                None => vec![
                    here.skills
                        .as_ref()
                        .and_then(|above| above.get(name))
                        .cloned()
                        .map_or_else(|| call.scope().skill(name), Ok)?,
                ],
            };
            for skill in found {
                // The one that was handed down, not another provider's of the same name.
                match here.skills.as_ref().map(|above| above.get(&**skill.name())) {
                    None => drop(chosen.insert(skill.name().to_string(), skill)),
                    Some(Some(handed)) => drop(chosen.insert(skill.name().to_string(), handed.clone())),
                    Some(None)
                        if name == "*" || here.rehearsal.as_ref().is_some_and(|rehearsal| rehearsal.needs_provider) => {
                    }
                    Some(None) => {
                        drop(call.refuse(
                            Refusal::not_handed_down("skills"),
                            Act::new("use the skill", &format!("`{name}`")),
                        ))
                    }
                }
            }
        }
        Ok(chosen)
    }
}

/// A list of tools with its bare names made full.
async fn full_names(call: &Call, list: Option<&[ToolGlob]>, must_exist: bool) -> Result<Option<Vec<ToolGlob>>> {
    let Some(list) = list else { return Ok(None) };
    let mut full = Vec::new();
    for entry in list {
        let is_full = split_name(entry.as_str()).is_some();
        let name = match entry.is_wildcard() {
            true if is_full => entry.to_string(),
            true => format!("*__{entry}"),
            false if is_full && !must_exist => entry.to_string(),
            false => match call.resolve(entry.as_str()).await {
                Ok(bound) => bound.tool.name.to_string(),
                Err(error) if must_exist && error.kind == crate::ErrorKind::Invalid => return Err(error),
                Err(_) => entry.to_string(),
            },
        };
        full.extend(name.parse::<ToolGlob>());
    }
    Ok(Some(full))
}
