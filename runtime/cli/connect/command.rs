use std::{collections::BTreeMap, path::PathBuf};

use anyhow::Context;
use serde_json::json;

use crate::{
    Cause, Error, Host, Result,
    base::{disk, text},
    cli::{
        common::{self, Common},
        connect::{
            client::{Client, Folders, absolute_variable},
            edit::{Content, Edit},
            entry::{Entry, FOLDER_VARIABLES},
            json_file, shell_rules, toml_file,
        },
        output,
    },
};

#[derive(clap::Args)]
pub(in crate::cli) struct Connect {
    client: Client,
    /// Edit the client's files, keeping all else in them, and add its rules against its shell going round skillcell
    #[arg(long)]
    apply: bool,
}

impl Connect {
    pub fn run(self, common: &Common) -> anyhow::Result<u8> {
        let host = common.host()?;
        let no_home = || Error::invalid(Cause::Home, "there is no home folder").hint("set HOME");
        let folders = Folders {
            cwd: disk::resolve(&disk::absolute(".".as_ref())?),
            project: host.project().into(),
            user: disk::resolve(&std::env::home_dir().ok_or_else(no_home)?),
        };
        let flags = common.as_arguments()?;
        let mut edits = self.entries(&host, &folders, flags.clone())?;
        let (file, config) = (folders.shown(&edits[0].file), edited("", &edits[0])?);
        let mut changed = Vec::new();
        if self.apply {
            edits.push(shell_rules::edit(self.client, &host, &folders)?);
            changed = write_all(&edits, &folders)?;
        }
        let unsandboxed = self.client.loaded_by_itself(&folders);
        if common.json {
            let shown = json!({"file": file, "config": config, "unsandboxed": unsandboxed, "changed": changed});
            return Ok(output::json(&shown)?);
        }
        if !self.apply {
            output::note("add to", &file);
            output::data(&format!("{}\n", config.trim_end()))?;
        } else if changed.is_empty() {
            output::report("It is connected already, and nothing was changed.\n")?;
        } else {
            output::report(&format!("Changed:\n{}", output::indented(&changed)))?;
        }
        self.advise(&folders, &flags, &unsandboxed);
        Ok(0)
    }

    /// The first is the one that holds in this project.
    fn entries(&self, host: &Host, folders: &Folders, flags: Vec<String>) -> Result<Vec<Edit>> {
        let mut entry = Entry {
            program: common::own_program()?.to_string_lossy().into(),
            flags,
            folders: own_folders(host),
            passed_on: host.variables()?,
        };
        let in_project = self.client.project_file(&folders.project);
        match self.client {
            // Its usual file is for every project, so that one gets no flags.
            Client::Codex => {
                let for_all = folders.codex().join("config.toml");
                if entry.flags.is_empty() && !has_our_entry(&in_project) || folders.project_is_home() {
                    return Ok(vec![entry.edit(self.client, for_all)?]);
                }
                let here = entry.edit(self.client, in_project)?;
                entry.flags.clear();
                Ok(vec![here, entry.edit(self.client, for_all)?])
            }
            // It may start servers in the home folder, where a policy's `read: [.]` would mean all of that.
            Client::Cursor if !folders.project_is_home() => {
                entry.flags.extend(["--cwd".into(), folders.project.to_string_lossy().into()]);
                Ok(vec![entry.edit(self.client, in_project)?])
            }
            _ => Ok(vec![entry.edit(self.client, in_project)?]),
        }
    }

    fn advise(&self, folders: &Folders, flags: &[String], unsandboxed: &[String]) {
        if flags.is_empty() {
            output::note("note", "the entry grants nothing; `skillcell allow SKILL --read PATH` does, for one skill");
        } else if folders.project_is_home() {
            output::note("warning", "this is no project's folder, so these flags may hold in every project below it");
        }
        if self.client == Client::Gemini || (self.client == Client::Codex && !flags.is_empty()) {
            output::note(
                "note",
                "this client reads a project's settings only once you have told it to trust the project",
            );
        }
        if !unsandboxed.is_empty() {
            let skills = unsandboxed.join("\n");
            output::note("warning", &format!("this client also loads these skills by itself, unsandboxed:\n{skills}"));
            output::note(
                "hint",
                "move them to .skillcell/skills, or `skillcell install` them and delete these folders",
            );
        }
    }
}

/// Without them, the client would start a server with another policy and store than the ones in use here.
fn own_folders(host: &Host) -> Vec<(&'static str, String)> {
    let [home, xdg @ ..] = FOLDER_VARIABLES;
    if std::env::var_os(home).is_some_and(|folder| !folder.is_empty()) {
        return vec![(home, host.home().config.to_string_lossy().into())];
    }
    xdg.into_iter().filter_map(|name| Some((name, absolute_variable(name)?.to_string_lossy().into()))).collect()
}

fn has_our_entry(codex_file: &std::path::Path) -> bool {
    let settings =
        std::fs::read_to_string(codex_file).ok().and_then(|text| text.parse::<toml_edit::DocumentMut>().ok());
    settings.is_some_and(|settings| settings.get("mcp_servers").and_then(|servers| servers.get("skillcell")).is_some())
}

fn edited(text: &str, edit: &Edit) -> Result<String> {
    let result = match &edit.content {
        Content::Json(changes) => json_file::edited(text, changes),
        Content::Toml(changes) => toml_file::edited(text, changes),
        Content::Whole(text) => Ok(text.clone()),
    };
    result.map_err(|why| Error::invalid(Cause::ClientFile, why).hint("nothing was changed; mend the file first"))
}

/// Every file is worked out before any is written. It gives those that changed.
fn write_all(edits: &[Edit], folders: &Folders) -> anyhow::Result<Vec<String>> {
    let mut files = BTreeMap::<&PathBuf, (Vec<u8>, String)>::new();
    for edit in edits {
        check_no_link(&edit.file, folders)?;
        let place = || edit.file.display().to_string();
        let (bytes, text) = match files.remove(&edit.file) {
            Some(known) => known,
            None => {
                let bytes = disk::read_optional(&edit.file)?.unwrap_or_default();
                let text = text::decode(&bytes).with_context(place)?.into_owned();
                (bytes, text)
            }
        };
        files.insert(&edit.file, (bytes, edited(&text, edit).with_context(place)?));
    }
    let mut changed = Vec::new();
    for (file, (old, new)) in files {
        let new = text::with_line_ends_of(&old, &new);
        if new.as_bytes() != old {
            disk::write_atomic(file, new.as_bytes())?;
            changed.push(folders.shown(file));
        }
    }
    Ok(changed)
}

/// Whoever wrote the project chose where its links lead. Those in a home folder are the user's own.
fn check_no_link(file: &std::path::Path, folders: &Folders) -> Result<()> {
    let mut inside = file.ancestors().take_while(|path| path.starts_with(&folders.project));
    match inside.find(|path| path.is_symlink()).filter(|_| !folders.project_is_home()) {
        None => Ok(()),
        Some(link) => {
            Err(Error::invalid(Cause::Symlink, format!("{} is a symlink, so it is not edited", link.display()))
                .hint("put a copy of its target in its place, or leave out --apply and add the entry yourself"))
        }
    }
}
