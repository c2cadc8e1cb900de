//! Checking every bundle, and asking a component for its tools.

use std::sync::Arc;

use crate::{
    CallOptions, Cause, Host, Listed, Listing, Result, Skill, Skipped, ToolDefinition,
    bundle::Interface,
    policy::Narrowing,
    sandbox,
    tools::gate::{self, Job},
    validation,
};

impl Host {
    /// Check every bundle, shadowed ones too. `strict` adds the exact rules of the Agent Skills specification.
    pub async fn validate(&self, strict: bool) -> Listing {
        let world = self.world();
        let mut listing = Listing { skipped: world.catalog.skipped(), ..Listing::default() };
        listing.skipped.retain(|skipped| skipped.error.cause != Cause::Shadowed);
        for skill in world.catalog.bundles() {
            match self.check(skill, strict).await {
                Ok(listed) => listing.skills.push(listed),
                Err(error) => listing.skipped.push(Skipped::new(skill.place(), &error)),
            }
        }
        listing
    }

    async fn check(&self, skill: &Skill, strict: bool) -> Result<Listed> {
        let snapshot = &Arc::new(skill.read_again()?);
        if strict {
            snapshot.check_strictly()?;
        }
        let mut warnings = self.world().warnings(snapshot);
        warnings.extend(validation::check(&self.0.runtime.sandbox, snapshot, &|name| self.snapshot(name).ok()).await?);
        Ok(Listed { digest: Some(snapshot.digest()), ..Listed::new(skill, warnings) })
    }

    /// Ask a component for its tools, in a cell with no grant.
    pub async fn describe(&self, component: Vec<u8>) -> Result<Vec<ToolDefinition>> {
        let (view, caller) = self.session("build").as_caller(CallOptions::default())?;
        let nothing = Narrowing { places: Some(Vec::new()), allow: Some(Default::default()), ..Narrowing::default() };
        let job = Job {
            event: "call",
            name: "describe".into(),
            skill: None,
            grant: view.world.authority()?.plain_grant(&Default::default()).narrowed(nothing),
            trail: Default::default(),
        };
        let json =
            gate::pass(&caller, job, sandbox::describe(&self.0.runtime.sandbox, component), async |call, describe| {
                describe(call).await
            })
            .await?;
        Interface::parse_tools(json.as_bytes()).map_err(|error| error.without_hint().at("the component's `describe`"))
    }
}
