//! What a model is told about running a skill's code.

use crate::{Remedy, base::text, terms::programs};

pub(crate) enum Commands {
    /// With what the code uses that a cell does not have, in words.
    InWasm {
        lacks: Option<String>,
        does_without: Option<String>,
        how_to_get_native: String,
    },
    Native(InNativeCell),
}

#[derive(Default)]
pub(crate) struct InNativeCell {
    /// Of those that the skill uses.
    pub missing_programs: Vec<String>,
    pub packages: Vec<String>,
}

impl Commands {
    pub(super) fn lines(&self, skill: &str) -> Vec<String> {
        let mut lines = vec![
            "Run this skill's code with `exec` of the skillcell server, not in your own shell: `file` and `args` for \
             one of its scripts, or `command` for a bash command line. Its files are under /skill, so write its `scripts/x` as \
             `/skill/scripts/x`."
                .to_owned(),
        ];
        match self {
            Self::InWasm { lacks, does_without, how_to_get_native } => {
                lines.push(format!(
                    "The sandbox has {}, and Python 3.14 with {}.",
                    programs::IN_SHORT,
                    programs::PYTHON_PACKAGES
                ));
                lines.extend(lacks.iter().map(|lacks| {
                    format!("It lacks {lacks}, which this skill uses. If the job needs that, {how_to_get_native}.")
                }));
                lines.extend(
                    does_without.iter().map(|optional| format!("The skill's code goes on without {optional}.")),
                );
            }
            Self::Native(cell) => lines.extend(cell.lines(skill)),
        }
        lines.iter().map(|line| text::one_line(line)).collect()
    }
}

impl InNativeCell {
    fn lines(&self, skill: &str) -> Vec<String> {
        let mut lines = vec![
            "The sandbox has this machine's programs. Each call starts afresh: its /tmp and its background programs end \
             with it, so keep files in a folder that it may write."
                .to_owned(),
        ];
        if !self.missing_programs.is_empty() {
            let names = self.missing_programs.join(", ");
            lines.push(format!(
                "The machine lacks {}, which some of this skill's jobs may need.",
                text::shorten(&names, 300)
            ));
        }
        if !self.packages.is_empty() {
            let names = self.packages.join(", ");
            lines.push(format!(
                "These packages are installed, so skip the steps that install them: {}.",
                text::shorten(&names, 600)
            ));
        }
        let pin = Remedy::PinPackages { skill: skill.into(), package: Some("NAME".into()) };
        lines.push(format!(
            "For a package that is missing, ask the operator to run {pin}, with `npm:NAME` for one of npm's."
        ));
        lines
    }
}
