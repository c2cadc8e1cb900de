//! A native cell that is no skill's, for the operator's own ends.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use crate::{
    Allow, ByteSize, CallOptions, Cause, Error, Host, LimitSettings, Result, Time,
    broker::machine::Machine,
    engine::{Channels, Engine, Input, Launch, Output, Stream},
    native::NativeProgram,
    policy::Narrowing,
};

impl Host {
    /// With no granted files and no network, in `workshop` if there is one. It gives what the command printed.
    pub(super) async fn run_bare_cell(&self, words: &[&str], workshop: Option<&Path>) -> Result<String> {
        let time = Duration::from_secs(600);
        let (memory, written) = (Some(ByteSize(4 << 30)), Some(ByteSize(4 << 30)));
        let limits =
            LimitSettings { time: Some(Time(time)), memory, written, files: Some(200_000), ..LimitSettings::default() };
        let only_native = Allow { native: true, ..Allow::default() };
        let (view, caller) = self.session("operator").as_caller(CallOptions::default())?;
        let nothing_else = Narrowing { places: Some(Vec::new()), allow: Some(only_native), ..Narrowing::default() };
        let grant = view.world.authority()?.grant_with_limits(&limits).narrowed(nothing_else);

        let host = self.0.runtime.native.clone();
        let program = NativeProgram {
            machine: Machine::new(&host.surroundings, &grant).into(),
            host,
            packages: Default::default(),
            home: None,
            imports_from_cwd: false,
            workshop: workshop.map(Into::into),
        };
        let output = Output::default();
        let launch = Launch {
            args: ["env", "HOME=/scratch"].iter().chain(words).map(|word| word.to_string()).collect(),
            cwd: Some(if workshop.is_some() { "/workshop" } else { "/" }.into()),
            channels: Channels::standard(Input::default(), &output),
            ..Launch::default()
        };
        match program.run(&caller.below(words[0].into(), None, grant, Instant::now() + time), launch).await? {
            0 => Ok(String::from_utf8_lossy(&output.take(Stream::Stdout)).into()),
            code => {
                let said = crate::text::one_line(&output.last_words().unwrap_or_default());
                Err(Error::failed(Cause::ExitCode, format!("`{}` ended with {code}: {said}", words[0])))
            }
        }
    }
}
