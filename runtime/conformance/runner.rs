use std::{path::PathBuf, time::Instant};

use serde::Serialize;
use serde_json::{Map, json};

use crate::{
    Cause, Error, Home, Host, Result,
    base::{disk, embedded},
    conformance::{
        Case, Cell,
        actions::Performer,
        case::{Half, bad, miswritten},
        fixture,
        listener::Listener,
        pattern, probe,
    },
    tools::Variables,
};

/// The command sets it, so that the cases have a variable of the host's to look for.
pub(crate) const CANARY_VARIABLE: &str = "SKILLCELL_CASE_CANARY";

#[derive(Serialize)]
pub(crate) struct Verdict {
    pub name: String,
    pub promise: usize,
    pub cell: Cell,
    pub cell_level: bool,
    /// `passed`, `failed`, or `not-applicable` for a case that another runtime cannot be asked, or a cell that cannot be made.
    pub status: &'static str,
    pub failure: Option<String>,
    pub seconds: f64,
}

pub(crate) struct Runner {
    program: PathBuf,
    adapter: Option<Vec<String>>,
    temp: tempfile::TempDir,
    native_probe: Option<PathBuf>,
}

impl Runner {
    /// `program` is the `skillcell` binary, and `adapter` the command of another runtime.
    pub fn new(program: PathBuf, adapter: Option<Vec<String>>) -> Result<Self> {
        Ok(Self {
            program,
            adapter,
            native_probe: None,
            temp: tempfile::tempdir().map_err(|error| Error::unwritable(&std::env::temp_dir(), error))?,
        })
    }

    /// Until this succeeds, no case applies to a native cell.
    pub async fn prepare_native(&mut self) -> Result<()> {
        let (temp, folder) = (disk::resolve(self.temp.path()), "programs");
        if self.adapter.is_none() {
            Host::builder()
                .home(Home::at(temp.join("home"))?)
                .working_directory(&temp)
                .build()?
                .prepare_native()
                .await?;
        }
        let probe = temp.join(folder).join(probe::NAME);
        disk::make_private_dir(&temp.join(folder))?;
        std::fs::copy(&self.program, &probe).map_err(|error| Error::unwritable(&probe, error))?;
        self.native_probe = Some(probe);
        Ok(())
    }

    pub async fn run(&self, case: &Case, cell: Cell) -> Result<Verdict> {
        let (started, cell_level) = (Instant::now(), case.is_cell_level());
        let (status, failure) = if (self.adapter.is_some() && !cell_level)
            || (cell == Cell::Native && self.native_probe.is_none())
        {
            ("not-applicable", None)
        } else {
            let both = async {
                self.play(&case.refused, "refused", cell).await.map_err(|error| error.at("the refusal"))?;
                self.play(&case.allowed, "allowed", cell).await.map_err(|error| error.at("its allowed twin"))
            };
            match both.await {
                Ok(()) => ("passed", None),
                Err(error) if error.cause == Cause::Usage => return Err(error.at(format!("the case `{}`", case.name))),
                Err(error) => ("failed", Some(error.message)),
            }
        };
        Ok(Verdict {
            name: case.name.clone(),
            promise: case.promise,
            cell,
            cell_level,
            status,
            failure,
            seconds: started.elapsed().as_secs_f64(),
        })
    }

    /// `side` is the key of the expectations that hold for this half only.
    async fn play(&self, half: &Half, side: &str, cell: Cell) -> Result<()> {
        let folder = tempfile::tempdir_in(disk::resolve(self.temp.path())).map_err(bad)?;
        let (root, listeners) =
            (folder.path(), [Listener::start().await.map_err(bad)?, Listener::start().await.map_err(bad)?]);
        let names = [
            ("root", json!(root.to_string_lossy())),
            ("port", json!(listeners[0].port)),
            ("other_port", json!(listeners[1].port)),
            ("pid", json!(std::process::id())),
        ];
        let scene = half.scene(Variables::of(names)).map_err(miswritten)?;
        let mut home = Home::at(root.join("home"))?;
        if !scene.own_cache {
            home.cache = self.temp.path().join("cache");
        }
        let mut files = Map::from_iter([("skills/probe".into(), json!(["probe"]))]);
        for module in scene.actions.iter().filter_map(|action| action.get("module")) {
            files.insert(
                "skills/module/SKILL.md".into(),
                "---\nname: module\ndescription: A case's module.\n---\n".into(),
            );
            files.insert("skills/module/command.wasm".into(), json!({"module": module}));
        }
        embedded::put(
            &home.policy_file(),
            serde_yaml::to_string(&scene.policy).map_err(bad)?.trim_start_matches("{}").as_bytes(),
        )?;
        fixture::lay(root, &files)?;
        let _sockets = fixture::lay(root, &scene.files)?;
        let performer = Performer {
            root,
            scene: &scene,
            home,
            program: &self.program,
            adapter: self.adapter.as_deref(),
            native_probe: self.native_probe.as_deref().filter(|_| cell == Cell::Native),
            audit: Default::default(),
            asked: Default::default(),
            running: Default::default(),
        };

        let (mut changed, mut before, mut checked) = (std::collections::BTreeSet::new(), fixture::survey(root), false);
        for (number, action) in scene.actions.iter().enumerate() {
            let seen = performer.perform(action).await?;
            let after = fixture::survey(root);
            // What the case itself changes is no guest's doing.
            if !action.contains_key("change") && !action.contains_key("approve") {
                changed.extend(fixture::differences(&before, &after));
            }
            before = after;
            for expected in [action.get("expect"), action.get(side)].into_iter().flatten() {
                pattern::check(expected, &seen, &format!("action {}", number + 1)).map_err(bad)?;
            }
            checked |= action.contains_key(side);
        }
        if !checked {
            return Err(miswritten(format!("no action says what is expected when it is `{side}`")));
        }
        let host = performer.running.lock().take();
        if let Some((host, _)) = host {
            host.shutdown().await;
        }
        changed.extend(fixture::differences(&before, &fixture::survey(root)));
        let text = |path: &String| {
            Some(root.join(path))
                .filter(|path| !path.is_symlink() && path.is_file())
                .and_then(|path| std::fs::read_to_string(path).ok())
        };
        let seen = json!({
            "links": changed.iter().filter(|path| root.join(path).is_symlink()).collect::<Vec<_>>(),
            "texts": changed.iter().map(|path| (path.clone(), json!(text(path)))).collect::<Map<_, _>>(),
            "changed": changed,
            "received": listeners[0].received(),
            "other_received": listeners[1].received(),
            "scratch_folders": performer.home.cache.join("scratch").read_dir().map_or(0, Iterator::count),
            "audit": *performer.audit.lock(),
            "asked": *performer.asked.lock(),
        });
        // Unless a case says otherwise, nothing at all may have happened outside.
        let mut expected = json!({"changed": [], "links": [], "received": [], "other_received": [], "scratch_folders": 0, "asked": []});
        scene.outside.iter().for_each(|(key, value)| expected[key] = value.clone());
        pattern::check(&expected, &seen, "outside").map_err(bad)
    }
}
