//! Checking whole bundles, for authors and reviewers. It compiles components and runs nothing but `describe`.

use std::sync::Arc;

use crate::{
    Access, CallOptions, Error, Host, Listed, Listing, Request, Result, Skill, Skipped, Snapshot, ToolDefinition,
    Warning,
    bundle::Interface,
    policy::Narrowing,
    sandbox::{self, Export, skill_tools},
    terms::split_name,
    tools::{
        aside,
        composite::Composite,
        gate::{self, Job},
    },
};

impl Host {
    /// Check every bundle, shadowed ones too. `strict` adds the exact rules of the Agent Skills specification.
    pub async fn validate(&self, strict: bool) -> Listing {
        let world = self.world();
        let mut listing = Listing { skipped: world.catalog.skipped(), ..Listing::default() };
        listing.skipped.retain(|skipped| skipped.code != "shadowed");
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
        if !snapshot.left_out().is_empty() {
            warnings
                .push(Warning::new("left-out", format!("no part of the bundle: {}", snapshot.left_out().join(", "))));
        }
        let interface = snapshot.interface();
        skill_tools::measure(snapshot)?;
        for index in 0..snapshot.tools().len() {
            let (sandbox, skill) = (self.0.runtime.sandbox.clone(), snapshot.clone());
            aside(move || skill_tools::make(&sandbox, &skill, index)).await?;
            if let Some(spec) = interface.composite(index) {
                warnings.extend(
                    Composite::new(snapshot, spec)?.callees().filter_map(|callee| self.shortfall(snapshot, callee)),
                );
            }
        }
        let requested =
            snapshot.request().into_iter().flat_map(|request| &request.tools).filter(|glob| !glob.is_wildcard());
        warnings.extend(
            requested
                .filter_map(|callee| self.shortfall(snapshot, callee.as_str()))
                .filter(|new| !warnings.contains(new))
                .collect::<Vec<_>>(),
        );
        if interface.composite(0).is_none() && !snapshot.tools().is_empty() {
            self.0.runtime.sandbox.bundled_program(snapshot, interface.component(), Export::Call).await?;
        } else if snapshot.file(interface.component()).is_some() {
            warnings.push(Warning::new(
                "no-tools",
                "its component offers no tools until `skillcell build` writes tools.json",
            ));
        }
        Ok(Listed { digest: Some(snapshot.digest()), ..Listed::new(skill, warnings) })
    }

    /// A callee gets no more than its caller has, so the caller must ask for what the callee needs.
    fn shortfall(&self, caller: &Snapshot, tool: &str) -> Option<Warning> {
        let (owner, own) = (split_name(tool)?.0, caller.request()?);
        if *owner == **caller.name() {
            return None;
        }
        let callee = self.snapshot(owner).ok().or_else(|| Snapshot::bundled(owner).ok().map(Arc::new));
        let needs = callee.and_then(|callee| callee.request().cloned()).unwrap_or_default();
        let mut lacks = Request { files: if needs.files > own.files { needs.files } else { Access::None }, ..needs };
        lacks.tools.extend(tool.parse().ok());
        lacks.net.retain(|host| !own.net.iter().any(|own| own.covers(host)));
        lacks.env.retain(|name| !own.env.contains(name));
        lacks.secrets.retain(|name| !own.secrets.contains(name));
        lacks.tools.retain(|glob| !own.tools.iter().any(|own| own.matches(glob.as_str())));
        let lacks = lacks.phrases().join("; ");
        (!lacks.is_empty()).then(|| {
            Warning::new("callee-needs", format!("to use `{tool}`, its `permissions` must also ask to {lacks}"))
        })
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
        };
        let json =
            gate::pass(&caller, job, sandbox::describe(&self.0.runtime.sandbox, component), async |call, describe| {
                describe(call).await
            })
            .await?;
        Interface::parse_tools(json.as_bytes())
            .map_err(|error| Error { hint: None, ..error }.at("the component's `describe`"))
    }
}
