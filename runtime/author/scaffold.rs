use std::path::Path;

use crate::{Cause, Error, Result, SkillName, author::sdk, base::embedded};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub(crate) enum Language {
    Rust,
    Python,
    Js,
    /// Instructions only
    None,
}

/// Write a skill that works as it is into a new folder.
pub(crate) fn scaffold(folder: &Path, name: &SkillName, language: Language) -> Result<()> {
    if folder.read_dir().map_or(folder.exists(), |mut entries| entries.next().is_some()) {
        return Err(
            Error::invalid(Cause::Exists, format!("{} exists already", folder.display())).hint("choose another name")
        );
    }
    let put = |file: &str, text: &str| embedded::put(&folder.join(file), text.replace("SKILL-NAME", name).as_bytes());
    match language {
        Language::None => return put("SKILL.md", include_str!("templates/instructions.md")),
        Language::Python => put("tools.py", include_str!("templates/python/tools.py"))?,
        Language::Js => put("tools.js", include_str!("templates/js/tools.js"))?,
        Language::Rust => {
            put("Cargo.toml", include_str!("templates/rust/manifest.toml"))?;
            put("src/lib.rs", include_str!("templates/rust/lib.rs"))?;
            // Now, so that an editor can resolve it before the first build.
            sdk::unpack_rust(folder)?;
        }
    }
    put(".gitignore", "target/\nnode_modules/\n.venv/\n__pycache__/\n")?;
    put("skillcell.yaml", include_str!("templates/skillcell.yaml"))?;
    put("SKILL.md", include_str!("templates/with-tools.md"))
}
