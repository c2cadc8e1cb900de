//! Git's settings in a cell. The user's own may hold tokens and name programs, so only a few are handed on.

use std::{
    io::Read,
    path::PathBuf,
    process::{Command, Stdio},
    sync::mpsc,
    time::Duration,
};

use crate::{Grant, base::disk, broker::machine::Machine, terms::reserved};

pub(super) const IGNORED: &str = "/etc/gitignore";

/// Without these, a commit made in a cell would differ from the user's own.
const HANDED_ON: &str = r"^(user\.(name|email)|init\.defaultbranch|core\.(autocrlf|eol|excludesfile))$";

/// Git would make a hard link for each object, and later tidy the repository in ways that no grant allows.
const FOR_A_CELL: &str = "[core]\ncreateObject = rename\n[gc]\nauto = 0\n[maintenance]\nauto = false\n";

/// A project's settings can include a FIFO, at which git would wait for ever.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct UsersSettings {
    values: Vec<(String, String)>,
    ignore_file: Option<PathBuf>,
}

impl UsersSettings {
    /// A skill gets them with a repository, whose history shows the same name and address.
    pub fn read(machine: &Machine, grant: &Grant) -> Self {
        let repository = grant.reach().iter().map(|(place, _)| &place.real).find(|path| reserved::is_repository(path));
        let (Some(repository), Some(user)) = (repository, machine.user().map(PathBuf::from)) else {
            return Self::default();
        };
        let folder =
            std::env::var_os("XDG_CONFIG_HOME").map_or_else(|| user.join(".config"), PathBuf::from).join("git");
        let has_settings = [user.join(".gitconfig"), folder.join("config")].iter().any(|file| file.exists())
            || std::env::var_os("GIT_CONFIG_GLOBAL").is_some();
        let git = has_settings.then(|| machine.find_for_host("git")).flatten();
        let mut values = git.map(|git| ask(Command::new(git).env("GIT_DIR", repository))).unwrap_or_default();
        let named = values.extract_if(.., |(key, _)| key == "core.excludesfile").last();
        let ignore_file = named
            .map_or_else(|| folder.join("ignore"), |(_, path)| disk::from_typed(path.as_ref(), &user, Some(&user)));
        Self {
            values,
            ignore_file: Some(ignore_file)
                .filter(|file| file.is_file() && !grant.is_closed(&disk::resolve(file).to_string_lossy())),
        }
    }

    pub fn for_cell(&self) -> String {
        let mut text = FOR_A_CELL.to_owned();
        let ignored = self.ignore_file.as_ref().map(|_| ("core.excludesfile".to_owned(), IGNORED.to_owned()));
        for (key, value) in self.values.iter().chain(&ignored) {
            let (section, name) = key.split_once('.').unwrap_or_default();
            let value = value.replace('\\', r"\\").replace('"', r#"\""#).replace('\n', r"\n");
            text += &format!("[{section}]\n{name} = \"{value}\"\n");
        }
        text
    }

    pub fn ignored(&self) -> String {
        self.ignore_file.as_ref().and_then(|file| std::fs::read_to_string(file).ok()).unwrap_or_default()
    }
}

fn ask(git: &mut Command) -> Vec<(String, String)> {
    git.current_dir("/").args(["config", "--global", "--includes", "--null", "--get-regexp", HANDED_ON]);
    let Ok(mut git) = git.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn() else {
        return Vec::new();
    };
    let (output, (sender, receiver)) = (git.stdout.take(), mpsc::channel());
    let _ = std::thread::Builder::new()
        .spawn(move || output.map(|output| sender.send(std::io::read_to_string(output.take(1 << 16)))));
    let said = receiver.recv_timeout(PATIENCE).ok().and_then(Result::ok).unwrap_or_default();
    let _ = git.kill().and_then(|()| git.wait());
    said.split('\0').filter_map(|entry| entry.split_once('\n')).map(|(key, value)| (key.into(), value.into())).collect()
}
