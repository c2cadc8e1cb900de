use std::path::Path;

use crate::{
    Cause, Error, Outcome, Remedy, Result, Run, Session, base::similar, host::view::SessionView, pipeline::OWNER,
    terms::split_name,
};

impl Session {
    /// Run a pipeline: a name, or a YAML file if it holds a `/` or has that ending.
    pub async fn run(&self, pipeline: &str, run: Run) -> Outcome {
        #[cfg(feature = "gateway")]
        self.discover().await;
        let start = async || -> Result<Outcome> {
            let (view, caller) = self.as_caller(run.call.clone())?;
            let pipelines = &view.world.toolbox.pipelines;
            let tool = match pipeline.contains('/') || pipeline.ends_with(".yaml") || pipeline.ends_with(".yml") {
                true => pipelines.load(&self.settings.cwd.join(pipeline))?,
                false => pipelines.tool(pipeline).unwrap_or_else(|| Err(self.no_pipeline(pipeline, &view)))?,
            };
            Ok(caller.finish(run.clone().start(&caller, &view.bind(tool)?).await))
        };
        start().await.unwrap_or_else(|error| Outcome::default().ended(Err(error)))
    }

    fn no_pipeline(&self, name: &str, view: &SessionView) -> Error {
        let [user, project] = crate::pipeline::Pipelines::folders(self.host.home(), self.host.project());
        let has = |folder: &Path| ["yaml", "yml"].iter().any(|ending| folder.join(format!("{name}.{ending}")).exists());
        if has(&project) {
            return Error::denied(Cause::UntrustedProject, format!("`{name}` is waiting: its project is not trusted"))
                .remedy(Remedy::TrustProject, |how| format!("review it, then run {how}"));
        }
        let owned = view.tools().filter_map(|tool| split_name(&tool.name));
        let pipelines = owned.filter(|(owner, _)| *owner == OWNER).map(|(_, pipeline)| pipeline);
        let hint = similar::did_you_mean(name, pipelines)
            .unwrap_or_else(|| format!("put {name}.yaml in {}, or give a file's path", user.display()));
        Error::invalid(Cause::Pipeline, format!("there is no pipeline `{name}`")).hint(hint)
    }
}
