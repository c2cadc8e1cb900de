use crate::{
    Audience, Exec, ExecOutcome, Result, Session,
    base::disk,
    exec::{Engines, Runner},
};

impl Session {
    /// Run a Python script or a `wasi:cli/run` component in a fresh cell. The policy knows it as `<skill>__exec`.
    pub async fn exec(&self, exec: Exec) -> ExecOutcome {
        self.try_exec(exec).await.unwrap_or_else(ExecOutcome::failed)
    }

    async fn try_exec(&self, exec: Exec) -> Result<ExecOutcome> {
        let ((view, caller), audience) = (self.as_caller(exec.options.clone())?, self.settings.audience);
        let (found, skill) = view.open_for("exec", &exec.skill, audience)?;
        let authority = view.world.authority()?;
        let engines = Engines {
            sandbox: &self.host.0.runtime.sandbox,
            skill,
            packages: self.host.packages(authority, skill),
            user: self.host.0.settings.user.as_deref(),
        };
        let cwd = disk::tidy(&self.settings.cwd.join(exec.cwd.as_deref().unwrap_or_default()));
        let skills_grant = view.grant(skill)?;
        let grant = if audience == Audience::Operator || engines.is_skills_own(&exec.program, &cwd) {
            skills_grant.clone()
        } else {
            authority.grant_for_commands(skill)?.under(&view.ceiling)
        };
        let mut outcome = Runner { caller, engines, cwd: &cwd, skills_grant, grant }.run(exec).await;
        outcome.error = outcome.error.map(|error| view.without_place(error, found, audience));
        Ok(outcome)
    }
}
