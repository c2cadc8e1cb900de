//! A call's first program, from choosing its cell to saving its output.

use std::path::Path;

use crate::{
    Call, Cause, ExecProgram, Grant, Result,
    broker::{files::Files, time_zone::TimeZone},
    engine::{Engine, Family, Launch, Loaded, Output, Stream},
    exec::{
        Engines, hints,
        runnable::{Kind, Runnable},
    },
    native::NativeProgram,
    terms::programs,
};

/// It is ready to run.
pub(super) struct First {
    engines: Engines,
    launch: Launch,
    /// The user's home folder.
    user: Option<String>,
    cell: Cell,
}

enum Cell {
    Wasm(InWasm),
    /// `own_script` is the same program, if it is the bundle's.
    Native {
        program: Box<NativeProgram>,
        words: Vec<String>,
        own_script: Option<Runnable>,
    },
}

struct InWasm {
    loaded: Loaded,
    env: Vec<(String, String)>,
}

/// Where a program is to run, and for whom.
pub(super) struct Setting<'a> {
    pub grant: &'a Grant,
    pub cwd: &'a Path,
    pub user: Option<&'a Path>,
}

impl First {
    pub async fn load(
        engines: Engines,
        program: ExecProgram,
        mut launch: Launch,
        setting: Setting<'_>,
    ) -> Result<Self> {
        let user = setting.user.map(|home| home.to_string_lossy().into_owned());
        let may_be_native = setting.grant.check_native().is_ok();
        let is_skills_own = may_be_native && engines.is_skills_own(&program, setting.cwd);
        let runnable = engines.first(program, std::mem::take(&mut launch.args), setting.cwd)?;
        engines.check_is_built_in(&runnable, setting.grant)?;
        let native = if may_be_native { engines.natively(&runnable, setting.grant)? } else { None };
        let cell = match native {
            Some((program, words)) => {
                Cell::Native { program: program.into(), words, own_script: is_skills_own.then_some(runnable) }
            }
            None => Cell::Wasm(InWasm::load(&engines, runnable, user.as_ref()).await?),
        };
        Ok(Self { engines, launch, user, cell })
    }

    /// `saving` is the file that takes standard output, if there is one. Until then `output` holds it.
    pub async fn run_and_save(self, call: &Call, output: &Output, saving: Option<&str>) -> Result<i32> {
        let Some(path) = saving else { return self.run(call, output).await };
        let mut files = Files::new(call, self.launch.cwd.clone(), Vec::new(), None);
        let path = files.output_path(path).await?;
        let exit_code = self.run(call, output).await?;
        if exit_code == 0 {
            let (_if_abandoned, output) = (files.stop_guard(), output.clone());
            crate::tools::aside(move || files.save_output(&path, &output.take(Stream::Stdout))).await?;
        }
        Ok(exit_code)
    }

    async fn run(self, call: &Call, output: &Output) -> Result<i32> {
        let Self { engines, launch, user, cell } = self;
        let InWasm { loaded, env } = match cell {
            Cell::Wasm(in_wasm) => in_wasm,
            Cell::Native { program, words, own_script } => {
                let Launch { cwd, channels, unbuffered, .. } = &launch;
                let native = Launch {
                    args: words,
                    cwd: cwd.clone(),
                    channels: channels.clone(),
                    unbuffered: *unbuffered,
                    ..Launch::default()
                };
                match (program.run(call, native).await, own_script) {
                    // Nothing has run. A script that needs no native cell does not stop working for having been granted one.
                    (Err(why), Some(script))
                        if why.cause == Cause::NoNative && engines.needs_wasm(&script, |_| true) =>
                    {
                        call.mention(format!("it ran in WebAssembly, since {}", why.with_hint()));
                        InWasm::load(&engines, script, user.as_ref()).await?
                    }
                    (Ok(code @ 1..), _) => {
                        if let Some(hint) = hints::missing_package(&engines.skill, &output.last_errors()) {
                            call.suggest(hint);
                        }
                        return Ok(code);
                    }
                    (ended, _) => return ended,
                }
            }
        };
        Family::new(engines).run(call, &*loaded.engine, Launch { args: loaded.args, env, ..launch }).await
    }
}

impl InWasm {
    async fn load(engines: &Engines, runnable: Runnable, user: Option<&String>) -> Result<Self> {
        let mut env = Vec::new();
        if !matches!(runnable.kind, Kind::Component(_)) {
            env.extend(user.map(|home| ("HOME".into(), home.clone())));
        }
        if matches!(runnable.kind, Kind::Shell { .. }) {
            env.extend(shell_variables());
            // Compiling is not the call's own time.
            engines.sandbox.prepare_shell().await?;
        }
        Ok(Self { loaded: engines.load_runnable(runnable, false).await?, env })
    }
}

fn shell_variables() -> Vec<(String, String)> {
    let mut variables = vec![("PATH".into(), programs::SEARCH_PATH.into()), ("LANG".into(), "C.UTF-8".into())];
    // Any other zone is the cell's `/etc/localtime`.
    if let Some(TimeZone::Named(rule)) = std::env::var_os("TZ").and_then(|_| TimeZone::of_user()) {
        variables.push(("TZ".into(), rule));
    }
    variables
}
