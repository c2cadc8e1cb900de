use crate::{
    Audience, Author, Digest, Exec, ExecOutcome, ExecProgram, Grant, Result, Session, Snapshot,
    audit::Trail,
    base::disk,
    exec::{Engines, Runner},
    host::session_settings::SessionSettings,
};

impl Session {
    /// Run a script, a `wasi:cli/run` component or a command line in a fresh cell. The policy knows it as `<skill>__exec`.
    pub async fn exec(&self, exec: Exec) -> ExecOutcome {
        self.try_exec(exec).await.unwrap_or_else(ExecOutcome::failed)
    }

    async fn try_exec(&self, mut exec: Exec) -> Result<ExecOutcome> {
        let ((view, caller), audience) = (self.as_caller(exec.options.clone())?, self.settings.audience);
        let (found, skill) = view.open_for("exec", &exec.skill, audience)?;
        let authority = view.world.authority()?;
        let mut engines = Engines {
            sandbox: self.host.0.runtime.sandbox.clone(),
            native: self.host.0.runtime.native.clone(),
            home_key: skill.digest(),
            skill: skill.clone(),
            packages: self.host.packages(authority, skill),
            imports_from_cwd: true,
            turn_to_compile: Default::default(),
        };
        let cwd = disk::tidy(&self.settings.cwd.join(exec.cwd.as_deref().unwrap_or_default()));
        // The disk is asked once, so that the grant is chosen for the program that runs.
        if let ExecProgram::Command(line) = &mut exec.program
            && let Some(in_bundle) = engines.with_script_in_bundle(line, &cwd)
        {
            *line = in_bundle;
        }
        let (is_own, skills_grant) = (engines.is_skills_own(&exec.program, &cwd), view.grant(skill)?);
        let mut grant = skills_grant.clone();
        let mut author = if is_own { Author::Skill } else { Author::Operator };
        // An answer may yet give the skill's own code more than a model's has, and its question names the author.
        let mut is_kept_from_model = false;
        if audience != Audience::Operator {
            let for_commands = authority.grant_for_commands(skill)?.under(&view.ceiling);
            if is_own {
                is_kept_from_model = self.can_ask() && for_commands.lacks_rules();
                engines.imports_from_cwd =
                    !is_kept_from_model && for_commands.summary().given() == grant.summary().given();
            } else {
                (grant, author) = (for_commands, Author::Model);
            }
        }
        let trail = Trail::of(Some(engines.name_for_log(&exec.program, &cwd)), author);
        let (grant, user) = (caller.with_answers(grant, skill), self.host.0.settings.user.as_deref());
        let mut runner = Runner { caller, cwd: &cwd, user, skills_grant, grant, trail };
        runner.note_mentions(&exec);
        let has_native_cell = async { Box::pin(self.host.run_bare_cell(&["true"], None)).await.is_ok() };
        runner.ask_for_native(&engines, &exec.program, has_native_cell).await;
        if runner.grant.check_native().is_ok() {
            engines.home_key = self.home_key(skill, &runner.grant, is_kept_from_model);
        }
        let mut outcome = runner.run(engines, exec).await;
        outcome.error = outcome.error.map(|error| view.without_place(error, found, audience));
        Ok(outcome)
    }

    /// Programs obey what they find in their home. And it may hold
    /// copies of what they could read. So only calls of one session or one tenant, with the same grant, share one.
    fn home_key(&self, skill: &Snapshot, grant: &Grant, is_kept_from_model: bool) -> Digest {
        let SessionSettings { name, tenant, cwd, .. } = &*self.settings;
        let name = tenant.as_deref().unwrap_or(name);
        let project = if *cwd == self.host.0.settings.cwd { self.host.project() } else { cwd };
        let apart = if is_kept_from_model { " apart" } else { "" };
        Digest::of(format!("{:?}{apart}", (skill.digest().hex(), project, name, grant.summary().given())))
    }
}
