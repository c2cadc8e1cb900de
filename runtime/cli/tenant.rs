//! Keeping the file of an HTTP server's tenants.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::{
    Allow, Cause, Digest, Error, Home, Result, SkillName,
    base::{disk, text},
    broker::files::remove_all,
    cli::{common::Common, grant_flags::typed_path, output},
    policy::tenants,
};

#[derive(clap::Args)]
pub(super) struct Tenant {
    #[command(subcommand)]
    action: Action,
    /// By default, tenants.yaml in the configuration folder
    #[arg(long, global = true, value_name = "FILE")]
    tenants: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add one, and print its token. `--timeout` and `--memory` lower its limits
    Add(Add),
    /// List them
    List,
    /// Remove one. Running servers refuse its token from their next request on
    Remove { name: String },
}

#[derive(clap::Args)]
struct Add {
    name: String,
    /// The one folder in which it has files. Without one, it has none
    #[arg(long, value_name = "DIR")]
    within: Option<PathBuf>,
    /// A skill that it may use. Without one, it may use all
    #[arg(long = "skill", value_name = "NAME")]
    only_skills: Vec<SkillName>,
    /// An upstream server that it may use, and shares with all others that do
    #[arg(long = "server", value_name = "NAME")]
    servers: Vec<String>,
}

pub(super) fn file(named: Option<&Path>) -> Result<PathBuf> {
    named.map_or_else(|| Ok(Home::from_env()?.config.join("tenants.yaml")), disk::absolute)
}

pub(super) fn load(file: &Path) -> Result<Vec<tenants::Tenant>> {
    tenants::load(file)
        .map_err(|error| if file.exists() { error } else { error.hint("make it with `skillcell tenant add NAME`") })
}

pub(super) fn new_token() -> String {
    hex::encode(rand::random::<[u8; 32]>())
}

impl Tenant {
    pub fn run(self, common: &Common) -> Result<u8> {
        let file = file(self.tenants.as_deref())?;
        match self.action {
            Action::Add(add) => add.run(common, &file),
            Action::List => list(common, &file),
            Action::Remove { name } => {
                tenants::parse_name(&name)?;
                tenants::remove(&file, &name)?;
                remove_all(&Home::from_env()?.of_tenant(Some(&name)).cache);
                output::either(common.json, &json!({"removed": name}), || format!("Removed `{name}`.\n"))
            }
        }
    }
}

impl Add {
    fn run(self, common: &Common, file: &Path) -> Result<u8> {
        let Self { name, within, only_skills, servers } = self;
        let flags = common.named_grants()?;
        if flags != (Allow { limits: flags.limits, ..Allow::default() }) {
            return Err(Error::invalid(Cause::Usage, "a tenant can only narrow the policy, so it takes no grant")
                .hint(format!("give that flag to `serve` or `allow`; its own secrets go into {}", file.display())));
        }
        let within = within.as_deref().map(typed_path).transpose()?;
        if let Some(folder) = within.as_ref().filter(|folder| !folder.is_dir()) {
            return Err(
                Error::invalid(Cause::Usage, format!("{} is no folder", folder.display())).hint("make it first")
            );
        }
        let (token, skills) = (new_token(), Some(only_skills).filter(|skills| !skills.is_empty()));
        let (token_sha256, secrets) = (Digest::of(&token).hex(), Default::default());
        let tenant = tenants::Tenant { name, token_sha256, within, skills, servers, secrets, limits: flags.limits };
        tenants::add(file, &tenant)?;
        output::note("added", &format!("`{}` to {}. Its token is shown only this once", tenant.name, file.display()));
        output::either(common.json, &json!({"name": tenant.name, "token": token}), || format!("{token}\n"))
    }
}

fn list(common: &Common, file: &Path) -> Result<u8> {
    let all = load(file)?;
    let shown = |tenant: &tenants::Tenant| {
        let (within, secrets) =
            (tenant.within.as_deref().map(Path::to_string_lossy), Vec::from_iter(tenant.secrets.keys()));
        json!({
            "name": tenant.name, "within": within, "skills": tenant.skills, "servers": tenant.servers,
            "secrets": secrets, "limits": tenant.limits,
        })
    };
    let line = |tenant: &tenants::Tenant| {
        let files = tenant.within.as_ref().map_or("no files".into(), |folder| folder.display().to_string());
        let names = |skills: &Vec<SkillName>| skills.iter().map(|name| &**name).collect::<Vec<_>>().join(" ");
        let skills =
            tenant.skills.as_ref().map_or("all skills".into(), |skills| format!("skills: [{}]", names(skills)));
        format!("{}  {}  {skills}\n", tenant.name, text::one_line(&files))
    };
    output::either(common.json, &json!({"tenants": all.iter().map(shown).collect::<Vec<_>>()}), || {
        all.iter().map(line).collect()
    })
}
