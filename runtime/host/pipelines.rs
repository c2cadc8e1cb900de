use std::path::Path;

use crate::{Error, Outcome, Result, Run, Session, pipeline::OWNER};

impl Session {
    /// Run a pipeline: a name, or a YAML file if it holds a `/` or has that ending.
    pub async fn run(&self, pipeline: &str, run: Run) -> Outcome {
        #[cfg(feature = "gateway")]
        self.discover().await;
        let start = async || -> Result<Outcome> {
            let (view, caller) = self.as_caller(run.call.clone())?;
            let pipelines = &view.world.toolbox.pipelines;
            let tool = match pipeline.contains('/') || pipeline.ends_with(".yaml") || pipeline.ends_with(".yml") {
                true => pipelines.load(&self.terms.cwd.join(pipeline))?,
                false => pipelines.tool(pipeline).unwrap_or_else(|| {
                    Err(self.no_pipeline(pipeline, view.unknown(&format!("{OWNER}__{pipeline}"))))
                })?,
            };
            Ok(caller.finish(run.clone().start(&caller, &view.bind(tool)?).await))
        };
        start().await.unwrap_or_else(|error| Outcome::default().ended(Err(error)))
    }

    fn no_pipeline(&self, name: &str, unknown: Error) -> Error {
        let [user, project] = crate::pipeline::Pipelines::folders(self.host.home(), self.host.project());
        let has = |folder: &Path| ["yaml", "yml"].iter().any(|ending| folder.join(format!("{name}.{ending}")).exists());
        if has(&project) {
            return Error::denied("untrusted-project", format!("`{name}` is waiting: its project is not trusted"))
                .hint("review it, then run `skillcell allow --project`");
        }
        let hint = unknown
            .hint
            .filter(|hint| hint.contains(OWNER))
            .map(|hint| hint.replace(&format!("{OWNER}__"), ""))
            .unwrap_or_else(|| format!("put {name}.yaml in {}, or give a file's path", user.display()));
        Error::invalid("pipeline", format!("there is no pipeline `{name}`")).hint(hint)
    }
}
