//! The commands for authors.

use std::path::PathBuf;

use serde_json::json;

use crate::{
    Cause, Error, Result, SkillName,
    author::{self, Language},
    base::text,
    cli::{
        common::{Common, block_on},
        output,
        progress::Spinner,
    },
    terms::full_name,
};

#[derive(clap::Args)]
pub(super) struct New {
    /// The skill's name, which is its new folder's too
    name: PathBuf,
    #[arg(long, value_enum, default_value = "none")]
    lang: Language,
}

impl New {
    pub fn run(self, common: &Common) -> Result<u8> {
        let typed = self.name.file_name().unwrap_or_default().to_string_lossy();
        let better = SkillName::nearest(&typed).map_or("try `my-skill`".into(), |name| format!("try `{name}`"));
        let name: SkillName = typed.parse().map_err(|why| Error::invalid(Cause::Name, why).hint(better))?;
        author::scaffold(&self.name, &name, self.lang)?;
        let folder = self.name.to_string_lossy();
        let (input, folder) = (json!({"path": format!("{folder}/SKILL.md")}).to_string(), text::shell_word(&folder));
        let next = match self.lang {
            Language::None => vec![format!("skillcell activate --skills {folder} {name}")],
            _ => vec![
                format!("skillcell build {folder}"),
                format!(
                    "skillcell call --skills {folder} {name}__count_words {} --read {folder}",
                    text::shell_word(&input)
                ),
            ],
        };
        output::either(common.json, &json!({"name": name, "next": next}), || {
            format!("Made {folder}. Next:\n  {}\n", next.join("\n  "))
        })
    }
}

#[derive(clap::Args)]
pub(super) struct Build {
    /// The skill's folder. Its sources are run as you, so build only your own
    #[arg(default_value = ".")]
    dir: PathBuf,
}

impl Build {
    pub fn run(self, common: &Common) -> Result<u8> {
        let (host, spinner) = (common.host()?, Spinner::start(&format!("Building {}", self.dir.display())));
        let skill = block_on(&host, host.build_skill(&self.dir))??;
        drop(spinner);
        let name = skill.name();
        let tools: Vec<_> = skill.tools().iter().map(|tool| full_name(name, &tool.name)).collect();
        output::either(common.json, &json!({"name": name, "digest": skill.digest(), "tools": tools}), || {
            match &tools[..] {
                [] => format!("`{name}` is valid, and has no Cargo.toml, tools.py or tools.js to build.\n"),
                _ => format!("Built `{name}`: {}\n", tools.join(", ")),
            }
        })
    }
}
