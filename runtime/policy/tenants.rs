//! The file of an HTTP server's tenants. An entry can only narrow the policy.

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{
    Cause, Digest, Error, LimitSettings, Result, SkillName,
    base::{disk, yaml, yaml_list::ListFile},
};

const MAX_BYTES: usize = 16 << 20;

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct TenantsFile {
    tenants: Vec<Tenant>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Tenant {
    pub name: String,
    pub token_sha256: String,
    /// Absent, it has no files.
    #[serde(default, deserialize_with = "yaml::folder", skip_serializing_if = "Option::is_none")]
    pub within: Option<PathBuf>,
    /// Absent, it has all.
    #[serde(default, deserialize_with = "yaml::present", skip_serializing_if = "Option::is_none")]
    pub skills: Option<Vec<SkillName>>,
    /// Upstream servers keep what each caller tells them, so it has only those that are named.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub servers: Vec<String>,
    #[serde(default, deserialize_with = "secrets", skip_serializing_if = "BTreeMap::is_empty")]
    pub secrets: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "super::file::is_default")]
    pub limits: LimitSettings,
}

/// The stock message would quote a value that stands in the wrong place.
pub(crate) fn secrets<'de, D: serde::Deserializer<'de>>(from: D) -> Result<BTreeMap<String, String>, D::Error> {
    let misshapen = |_| serde::de::Error::custom("write `secrets` as `{NAME: VALUE}`");
    BTreeMap::deserialize(from).map_err(misshapen)
}

pub(crate) fn parse_name(name: &str) -> Result<SkillName> {
    let message = "a tenant's name has at most 64 lowercase letters, digits and single hyphens";
    name.parse()
        .map_err(|_| Error::invalid(Cause::Tenant, format!("{} is no name: {message}", crate::text::quoted(name))))
}

impl Tenant {
    /// The message has no part of it, since it may be the token itself.
    pub fn token_digest(&self) -> Result<Digest> {
        format!("sha256:{}", self.token_sha256.trim_start_matches("sha256:")).parse().map_err(|_| {
            Error::invalid(Cause::Tenant, format!("`token_sha256` of `{}` is not 64 hex digits", self.name))
        })
    }
}

impl TenantsFile {
    fn check(&self) -> Result<()> {
        let (mut names, mut tokens) = (HashSet::new(), HashSet::new());
        for tenant in &self.tenants {
            let twice = |what: &str| {
                Err(Error::invalid(Cause::Tenant, format!("`{}` has another tenant's {what}", tenant.name)))
            };
            if !names.insert(parse_name(&tenant.name)?) {
                return twice("name");
            }
            if !tokens.insert(tenant.token_digest()?) {
                return twice("token");
            }
        }
        Ok(())
    }
}

/// A relative `within` starts at the file's folder.
pub(crate) fn load(file: &Path) -> Result<Vec<Tenant>> {
    let bytes = std::fs::read(file).map_err(|error| Error::unreadable(file, error))?;
    let checked = |read: TenantsFile| read.check().map(|()| read.tenants);
    let mut tenants = yaml::read(&bytes, MAX_BYTES).and_then(checked).map_err(|error| error.at(file.display()))?;
    for folder in tenants.iter_mut().filter_map(|tenant| tenant.within.as_mut()) {
        *folder = disk::from_typed(folder, file.parent().unwrap_or(file), std::env::home_dir().as_deref());
    }
    Ok(tenants)
}

pub(crate) fn add(file: &Path, tenant: &Tenant) -> Result<()> {
    edit(file, |list, all| {
        all.tenants.push(tenant.clone());
        all.check()?;
        list.append(tenant)
    })
}

pub(crate) fn remove(file: &Path, name: &str) -> Result<()> {
    edit(file, |list, all| {
        let absent = || Error::invalid(Cause::Tenant, format!("{} has no tenant `{name}`", file.display()));
        let index = all.tenants.iter().position(|tenant| tenant.name == name).ok_or_else(absent)?;
        all.tenants.remove(index);
        list.replace(index, None::<&Tenant>)
    })
}

fn edit(file: &Path, change: impl FnOnce(&mut ListFile, &mut TenantsFile) -> Result<()>) -> Result<()> {
    ListFile::edit(file, ("tenants", Cause::Tenant, MAX_BYTES), disk::write_private, change)
}
