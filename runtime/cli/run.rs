use std::{io::IsTerminal, sync::Arc};

use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::{
    Audience, Cause, Error, Outcome, Result, Sent,
    cli::{
        common::{Common, block_on, text_or_stdin},
        output,
        progress::{self, Spinner},
        tools,
    },
};

#[derive(clap::Args)]
pub(super) struct Run {
    /// A YAML file, or a name in pipelines/ of your configuration or of a trusted project's .skillcell/
    pipeline: String,
    /// The input, in place of standard input
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    input: Option<String>,
    /// One of the pipeline's arguments. `--NAME VALUE` does the same
    #[arg(long = "arg", value_name = "NAME=VALUE")]
    arguments: Vec<String>,
    /// The provider for steps that have none
    #[arg(long, value_name = "NAME")]
    provider: Option<String>,
    /// Print precisely the bytes that would be sent, and call nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the bytes that are sent, on standard error
    #[arg(long, conflicts_with = "dry_run")]
    show_prompt: bool,
}

impl Run {
    pub fn run(self, common: &Common) -> Result<u8> {
        let (dry_run, rehearsed) = (self.dry_run, Arc::<Mutex<Vec<Sent>>>::default());
        let mut outcome =
            self.outcome(common, rehearsed.clone()).unwrap_or_else(|error| Outcome::default().ended(Err(error)));
        if outcome.error.is_some() {
            return tools::finish(common, Ok(outcome));
        }
        if dry_run {
            outcome.data = json!(*rehearsed.lock());
        }
        if common.json || !(dry_run || outcome.data.is_string()) {
            return tools::finish(common, Ok(outcome));
        }
        tools::notes(common, &outcome);
        for sent in rehearsed.lock().iter() {
            output::note("prompt", &heading(sent));
            output::data(&sent.bytes)?;
        }
        outcome.data.as_str().map_or(Ok(0), |text| output::data(&format!("{text}\n")))
    }

    fn outcome(self, common: &Common, rehearsed: Arc<Mutex<Vec<Sent>>>) -> Result<Outcome> {
        let pair =
            |argument: &String| argument.split_once('=').map(|(name, value)| (name.to_owned(), Value::from(value)));
        let arguments = self
            .arguments
            .iter()
            .map(pair)
            .collect::<Option<_>>()
            .ok_or_else(|| Error::invalid(Cause::Usage, "`--arg` takes NAME=VALUE"))?;
        let input = match self.input {
            None if !std::io::stdin().is_terminal() => text_or_stdin("-".into())?.trim_end_matches('\n').into(),
            given => given.unwrap_or_default(),
        };
        let on_prompt = move |sent: Sent| match (self.dry_run, self.show_prompt) {
            (true, _) => rehearsed.lock().push(sent),
            (_, true) => {
                output::note("prompt", &heading(&sent));
                let _ = progress::above(|| output::guarded(std::io::stderr()).write_all(sent.bytes.as_bytes()));
            }
            _ => _ = progress::say(&heading(&sent)),
        };
        let run = crate::Run {
            input,
            arguments,
            provider: self.provider,
            dry_run: self.dry_run,
            on_prompt: Some(Arc::new(on_prompt)),
            call: tools::options(false),
        };
        let (host, _spinner) = (common.host()?, Spinner::start(&self.pipeline));
        block_on(&host, common.asking_session(&host, Audience::Operator).run(&self.pipeline, run))
    }
}

fn heading(sent: &Sent) -> String {
    format!("{}, to {}", sent.step, sent.provider.as_deref().unwrap_or("no provider yet"))
}
