//! What a model is told about running a skill's code.

use crate::{Remedy, base::text, terms::programs};

/// What the code uses that a cell does not have, in words.
pub(crate) struct Commands {
    pub lacks: Option<String>,
    pub does_without: Option<String>,
}

impl Commands {
    pub(super) fn lines(&self, skill: &str) -> Vec<String> {
        let mut lines = vec![
            "Run this skill's code with `exec` of the skillcell server, not in your own shell: `file` and `args` for \
             one of its scripts, or `command` for a bash command line. Its files are under /skill."
                .to_owned(),
            format!("The sandbox has {}, and Python 3.14 with {}.", programs::IN_SHORT, programs::PYTHON_PACKAGES),
        ];
        let ask = Remedy::AllowNative { skill: skill.into() };
        lines.extend(self.lacks.iter().map(|lacks| {
            format!("It lacks {lacks}, which this skill uses. If the job needs that, ask the operator to run {ask}.")
        }));
        lines.extend(self.does_without.iter().map(|optional| format!("The skill's code goes on without {optional}.")));
        lines.iter().map(|line| text::one_line(line)).collect()
    }
}
