//! A session's settings as data.

use std::{collections::BTreeMap, path::PathBuf};

use serde::Deserialize;

use crate::{
    Allow, Audience, LimitSettings, Session, ToolGlob,
    base::yaml::{folder, present},
    policy::tenants::Tenant,
};

/// Each key is the method of [`Session`] that has its name. A null is an error, since passing over it would narrow nothing.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SessionSpec {
    #[serde(deserialize_with = "present")]
    tenant: Option<String>,
    #[serde(deserialize_with = "folder")]
    within: Option<PathBuf>,
    #[serde(deserialize_with = "present")]
    at_most: Option<Allow>,
    limits: LimitSettings,
    #[serde(deserialize_with = "present")]
    only_skills: Option<Vec<String>>,
    #[serde(deserialize_with = "present")]
    only_tools: Option<Vec<ToolGlob>>,
    #[serde(deserialize_with = "present")]
    only_servers: Option<Vec<String>>,
    #[serde(deserialize_with = "crate::policy::tenants::secrets")]
    secrets: BTreeMap<String, String>,
    #[serde(deserialize_with = "present")]
    concurrency: Option<usize>,
    pub audience: Option<Audience>,
    #[serde(skip)]
    has_no_files: bool,
}

impl SessionSpec {
    /// A secret that is written `${NAME}` is that variable of the process.
    pub fn of_tenant(tenant: &Tenant) -> Self {
        let filled = |(name, value): (&String, &String)| {
            let Some(variable) = value.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')) else {
                return Some((name.clone(), value.clone()));
            };
            let unset =
                |_: &_| tracing::warn!("the tenant `{}` goes without {name}: {variable} is not set", tenant.name);
            Some((name.clone(), std::env::var(variable).inspect_err(unset).ok()?))
        };
        Self {
            tenant: Some(tenant.name.clone()),
            within: tenant.within.clone(),
            has_no_files: tenant.within.is_none(),
            limits: tenant.limits,
            only_skills: tenant.skills.as_ref().map(|skills| skills.iter().map(ToString::to_string).collect()),
            only_servers: Some(tenant.servers.clone()),
            secrets: tenant.secrets.iter().filter_map(filled).collect(),
            ..Self::default()
        }
    }

    pub fn apply(&self, mut session: Session) -> Session {
        if self.has_no_files {
            session = session.without_files();
        }
        if self.limits != LimitSettings::default() {
            session = session.limits(self.limits);
        }
        session = self.tenant.as_deref().into_iter().fold(session, Session::tenant);
        session = self.within.iter().fold(session, Session::within);
        session = self.at_most.iter().fold(session, Session::at_most);
        session = self.only_skills.iter().cloned().fold(session, Session::only_skills);
        session = self.only_tools.iter().cloned().fold(session, Session::only_tools);
        session = self.only_servers.iter().cloned().fold(session, Session::only_servers);
        session = self.concurrency.into_iter().fold(session, Session::concurrency);
        session = self.audience.into_iter().fold(session, Session::audience);
        self.secrets.iter().fold(session, |session, (name, value)| session.secret(name, value))
    }
}
