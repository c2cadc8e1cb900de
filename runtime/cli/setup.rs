//! `setup`: the optional parts.

use serde_json::json;

use crate::{
    Result, SetupStep,
    cli::{
        common::{Common, block_on},
        output,
        progress::{self, Spinner},
    },
};

#[derive(clap::Args)]
pub(super) struct Setup {
    part: Part,
    /// For embeddings: a folder with a BERT sentence model, in place of the download
    #[arg(long, value_name = "DIR")]
    from: Option<std::path::PathBuf>,
    /// Do it again, though it is set up already
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Part {
    /// CPython as a component, built from pinned and hash-checked packages. Needs python3 3.10 or later
    Python,
    /// The all-MiniLM-L6-v2 model from huggingface.co (90 MB), with which search goes by meaning too
    Embeddings,
}

impl Setup {
    pub fn run(self, common: &Common) -> Result<u8> {
        let (host, spinner) = (common.host()?, Spinner::start("Setting up"));
        let name = match self.part {
            Part::Python => {
                host.set_up_python(self.force, show)?;
                output::stage("Compiling the engine for this machine");
                block_on(&host, host.prepare_python())??;
                output::stage("Compiling the shell that scripts may start");
                block_on(&host, host.prepare_shell())??;
                "python"
            }
            Part::Embeddings => {
                block_on(&host, host.set_up_embeddings(self.from.as_deref(), self.force, show))??;
                "embeddings"
            }
        };
        drop(spinner);
        output::either(common.json, &json!({"ready": name}), || format!("`{name}` is set up.\n"))
    }
}

fn show(step: SetupStep<'_>) {
    match step {
        SetupStep::Began(stage) => output::stage(stage),
        SetupStep::Downloaded { file, bytes } => {
            progress::say(&format!("Downloading {file}: {} MB", bytes / 1_000_000));
        }
    }
}
