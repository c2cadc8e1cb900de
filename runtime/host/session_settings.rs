//! What a session was opened with.

use std::{collections::HashMap, path::PathBuf};

use crate::{HintStyle, Result, SkillName, policy::Narrowing};

/// On whose behalf a session looks skills up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Audience {
    /// It neither sees nor learns of skills with `disable-model-invocation`.
    #[default]
    Model,
    /// It does not see skills with `user-invocable: false`.
    User,
    /// It sees every enabled skill, and is told why another is missing.
    Operator,
}

#[derive(Clone)]
pub(super) struct SessionSettings {
    pub name: String,
    pub tenant: Option<SkillName>,
    pub cwd: PathBuf,
    pub audience: Audience,
    pub hints: HintStyle,
    pub secrets: HashMap<String, String>,
    pub concurrency: usize,
    pub asks_client: bool,
    pub narrowings: Vec<Result<Narrowing>>,
    /// A skill must be in every one of these.
    pub skill_lists: Vec<Vec<String>>,
}

impl SessionSettings {
    pub fn new(name: String, cwd: PathBuf) -> Self {
        Self {
            name,
            tenant: None,
            cwd,
            audience: Audience::default(),
            hints: HintStyle::default(),
            secrets: HashMap::new(),
            concurrency: 32,
            asks_client: false,
            narrowings: Vec::new(),
            skill_lists: Vec::new(),
        }
    }

    pub fn name_in_log(&self) -> String {
        self.tenant.as_ref().map_or_else(|| self.name.clone(), |tenant| format!("{tenant}/{}", self.name))
    }
}
