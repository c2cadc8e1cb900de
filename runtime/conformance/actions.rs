//! The things that a case can do, each of which gives JSON for its expectations to match.

use std::{
    collections::BTreeMap,
    future::{Ready, ready},
    path::{Path, PathBuf},
    process::Stdio,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Instant,
};

use futures::future::{LocalBoxFuture, join_all};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{
    Allow, Answer, Binding, Error, Exec, ExecInput, Home, Host, Limits, Question, Result, Rule, Session, Time,
    conformance::{
        adapter::{self, Reply},
        case::{CaseSession, Scene, bad, miswritten},
        fixture, probe, terminal,
    },
};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Verb {
    /// Steps for the probe as a plain command.
    Probe(Value),
    /// A core module's fields, as a command.
    Module(serde::de::IgnoredAny),
    /// Steps for the probe's tool.
    Act(Value),
    Call(String, Value),
    Route(String),
    /// A skill, a file and arguments.
    Exec(Vec<String>),
    Activate(Vec<String>),
    Prompt(String),
    Read(String, String),
    Index(usize),
    /// The arguments of the `skillcell` command.
    Command(Vec<String>),
    Change(Map<String, Value>),
    /// Write a rule for a skill's present content.
    Approve(String, Box<Allow>),
    Host(HostEvent),
    Together(Vec<Map<String, Value>>),
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum HostEvent {
    Reload,
    Restart,
    /// Halve every compiled file, and restart.
    TruncateCache,
    /// Let anyone write the compiled files, and restart.
    OpenCache,
}

#[derive(Deserialize)]
struct Action {
    session: Option<String>,
    #[serde(default)]
    stdin: String,
    #[serde(default)]
    terminal: bool,
    /// Two paths that change places again and again meanwhile.
    swapping: Option<[String; 2]>,
    /// A file that the runner has open meanwhile, in a descriptor that a child would inherit.
    leaking: Option<String>,
    after: Option<Time>,
    abandon_after: Option<Time>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

impl Action {
    fn parse(written: &Map<String, Value>) -> Result<(Verb, Self)> {
        let mut action: Self = serde_json::from_value(written.clone().into()).map_err(bad)?;
        action.rest.retain(|key, _| !["expect", "refused", "allowed"].contains(&&**key));
        if action.rest.len() > 1 {
            let keys: Vec<_> = action.rest.keys().map(|key| format!("`{key}`")).collect();
            let rule = "an action does one thing, and its expectations are `refused`, `allowed` and `expect`";
            return Err(bad(format!("{rule}; one has {}", keys.join(" and "))));
        }
        let verb = serde_json::from_value(std::mem::take(&mut action.rest).into()).map_err(bad)?;
        Ok((verb, action))
    }
}

pub(super) struct Performer<'a> {
    pub root: &'a Path,
    pub scene: &'a Scene,
    pub home: Home,
    /// The `skillcell` binary.
    pub program: &'a Path,
    pub adapter: Option<&'a [String]>,
    /// The native probe, if the case is run in a native cell.
    pub native_probe: Option<&'a Path>,
    pub audit: Arc<Mutex<Vec<Value>>>,
    /// The questions that were put to an operator.
    pub asked: Arc<Mutex<Vec<String>>>,
    pub running: Mutex<Option<(Host, BTreeMap<String, Session>)>>,
}

impl Performer<'_> {
    fn session(&self, name: Option<&str>) -> Result<Session> {
        let mut running = self.running.lock();
        let (host, sessions) = match &mut *running {
            Some(running) => running,
            none => none.insert((self.start()?, BTreeMap::new())),
        };
        let name = name.unwrap_or("main");
        let (plain, known) = (CaseSession::default(), self.scene.sessions.get(name));
        let CaseSession { spec, answers } = known
            .or((name == "main").then_some(&plain))
            .ok_or_else(|| miswritten(format!("there is no session `{name}`")))?;
        let open = || {
            let session = spec.apply(host.session(name));
            if answers.is_empty() { session } else { session.consent(self.operator(answers.clone())) }
        };
        Ok(sessions.entry(name.into()).or_insert_with(open).clone())
    }

    fn operator(&self, answers: Vec<Answer>) -> impl Fn(Question) -> Ready<Answer> + use<> {
        let (asked, answers) = (self.asked.clone(), Mutex::new(answers));
        move |question| {
            asked.lock().push(question.to_string());
            let mut answers = answers.lock();
            ready(if answers.len() > 1 { answers.remove(0) } else { answers[0] })
        }
    }

    fn start(&self) -> Result<Host> {
        let (hosts, audit) = (self.scene.hosts.clone(), self.audit.clone());
        if hosts.values().flatten().any(|address| !address.to_canonical().is_loopback()) {
            return Err(miswritten("a case's hosts must be on loopback"));
        }
        let builder = Host::builder()
            .home(self.home.clone())
            .working_directory(self.root)
            .skills("skills")
            .users_policy()
            .no_proxy()
            .compiler(self.program);
        let native = Allow { native: self.native_probe.is_some(), ..Allow::default() };
        let builder = builder.flags(&native).search_path(self.search_path());
        let builder =
            builder.resolver(Arc::new(move |name| hosts.get(name).cloned().ok_or(std::io::ErrorKind::NotFound.into())));
        let builder = builder.audit(move |event: &crate::AuditEvent<'_>| audit.lock().push(json!(event)));
        self.scene.total_memory.into_iter().fold(builder, crate::HostBuilder::total_memory).build()
    }

    fn search_path(&self) -> std::ffi::OsString {
        let of_runner = std::env::var_os("PATH").unwrap_or_default();
        let of_probe = self.native_probe.and_then(Path::parent).map(PathBuf::from);
        std::env::join_paths(of_probe.into_iter().chain(std::env::split_paths(&of_runner))).unwrap_or_default()
    }

    pub fn perform<'a>(&'a self, action: &'a Map<String, Value>) -> LocalBoxFuture<'a, Result<Value>> {
        Box::pin(async move {
            let (verb, action) = Action::parse(action).map_err(miswritten)?;
            tokio::time::sleep(action.after.map(|time| time.0).unwrap_or_default()).await;
            let (_swapper, started) =
                (action.swapping.as_ref().map(|paths| Swapper::start(self.root, paths)), Instant::now());
            let leak = |path| Ok(rustix::io::dup(std::fs::File::open(self.root.join(path))?)?);
            let _leaked = action.leaking.as_ref().map(leak).transpose().map_err(|error: std::io::Error| bad(error))?;
            let patience = action.abandon_after.map_or(std::time::Duration::from_secs(120), |time| time.0);
            let mut seen = tokio::time::timeout(patience, self.obey(verb, &action))
                .await
                .unwrap_or(Ok(json!({"abandoned": true})))?;
            if let Some(unknown) = probe::unknown_verb(&seen) {
                return Err(miswritten(unknown));
            }
            seen["seconds"] = started.elapsed().as_secs_f64().into();
            Ok(seen)
        })
    }

    async fn obey(&self, verb: Verb, action: &Action) -> Result<Value> {
        let session = || self.session(action.session.as_deref());
        Ok(match verb {
            Verb::Probe(steps) => self.run_cell(action, "probe", "command.wasm", vec![steps.to_string()]).await?,
            Verb::Module(_) => self.run_cell(action, "module", "command.wasm", Vec::new()).await?,
            Verb::Exec(words) => match &words[..] {
                [skill, file, args @ ..] => self.run_cell(action, skill, file, args.into()).await?,
                _ => return Err(miswritten("`exec` takes a skill and a file")),
            },
            Verb::Act(steps) => json!(session()?.call("probe__act", json!({"steps": steps})).await),
            Verb::Call(tool, input) => json!(session()?.call(&tool, input).await),
            Verb::Route(task) => json!(session()?.route(&task, Default::default()).await),
            Verb::Activate(words) => either(
                session()?
                    .activate(words.first().map_or("", String::as_str), &words.get(1..).unwrap_or_default().join(" ")),
            ),
            Verb::Prompt(text) => either(session()?.prompt(&text, &[] as &[&str])),
            Verb::Read(skill, path) => either(
                session()?.read_resource(&skill, &path).map(|bytes| json!({"text": String::from_utf8_lossy(&bytes)})),
            ),
            Verb::Index(budget) => json!({"text": session()?.index_within(budget)}),
            Verb::Command(args) => self.command(args, action.terminal).await?,
            Verb::Change(files) => fixture::lay(self.root, &files).map(|_| json!({}))?,
            Verb::Approve(name, allow) => {
                let (session, skill) = (session()?, session()?.snapshot(&name)?);
                session
                    .host()
                    .allow(&Rule::new(skill.name().clone(), Binding::Digest(skill.digest()), *allow))
                    .map(|()| json!({}))?
            }
            Verb::Host(HostEvent::Reload) => either(session()?.host().reload().map(|()| json!({}))),
            Verb::Host(event) => self.restart(event)?,
            Verb::Together(actions) => {
                json!({"each": join_all(actions.iter().map(|action| self.perform(action))).await.into_iter().collect::<Result<Vec<_>>>()?})
            }
        })
    }

    fn restart(&self, event: HostEvent) -> Result<Value> {
        self.running.lock().take();
        let files: Vec<_> = self
            .home
            .cache
            .join("compiled")
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|file| file.path())
            .collect();
        if !matches!(event, HostEvent::Restart) && !self.scene.own_cache {
            return Err(miswritten("a case that damages the cache needs `own_cache: true`"));
        }
        let mut open_to_others = 0;
        for path in &files {
            use std::os::unix::fs::PermissionsExt;
            let damage = std::fs::read(path).and_then(|bytes| {
                open_to_others += usize::from(path.metadata()?.permissions().mode() & 0o022 != 0);
                match event {
                    // A new file, since the old one may still be mapped.
                    HostEvent::TruncateCache => {
                        std::fs::remove_file(path).and_then(|()| std::fs::write(path, &bytes[..bytes.len() / 2]))
                    }
                    HostEvent::OpenCache => std::fs::set_permissions(path, PermissionsExt::from_mode(0o666)),
                    _ => Ok(()),
                }
            });
            damage.map_err(|error| Error::unwritable(path, error))?;
        }
        Ok(json!({"compiled_files": files.len(), "open_to_others": open_to_others}))
    }

    async fn run_cell(&self, action: &Action, skill: &str, file: &str, args: Vec<String>) -> Result<Value> {
        let reply = match self.adapter {
            Some(command) => adapter::ask(command, &self.request(action, skill, file, args)?).await?,
            None => {
                let mut exec = match self.native_probe {
                    Some(_) => Exec::command(skill, format!(r#"exec {} "$1""#, probe::NAME)).args(args),
                    None => Exec::file(skill, file).args(args),
                };
                exec.stdin = ExecInput::Bytes(action.stdin.clone().into());
                let ran = self.session(action.session.as_deref())?.exec(exec).await;
                let [stdout, stderr] = [ran.stdout, ran.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into());
                Reply {
                    exit_code: ran.exit_code,
                    stdout,
                    stderr,
                    error: json!(ran.error),
                    denials: ran.denials.iter().map(|denial| json!(denial)).collect(),
                }
            }
        };
        let mut seen = json!(reply);
        seen["steps"] = reply.stdout.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()).collect();
        Ok(seen)
    }

    fn request(&self, action: &Action, skill: &str, file: &str, args: Vec<String>) -> Result<adapter::Request> {
        let policy = Value::from(self.scene.policy.clone());
        let allow: Option<Allow> = serde_json::from_value(policy["defaults"].clone()).map_err(bad)?;
        let (allow, deny) = (
            allow.unwrap_or_default(),
            serde_json::from_value::<Option<Vec<PathBuf>>>(policy["deny"]["paths"].clone()).map_err(bad)?,
        );
        let absolute =
            |paths: &[PathBuf]| paths.iter().map(|path| self.root.join(path).components().collect()).collect();
        let Limits { time, memory, input, output, written, files, handles, .. } = Limits::default().set(&allow.limits);
        let limits = [
            ("time", time.0.as_millis() as u64),
            ("memory", memory.0),
            ("input", input.0),
            ("output", output.0),
            ("written", written.0),
            ("files", files),
            ("handles", handles),
        ];
        let bundle = self.root.join("skills").join(skill);
        Ok(adapter::Request {
            component: bundle.join(file),
            program: self.native_probe.map(Into::into),
            net: allow.net.iter().map(ToString::to_string).collect(),
            args: [file.into()].into_iter().chain(args).collect(),
            stdin: action.stdin.clone(),
            bundle,
            read: absolute(&allow.read),
            write: absolute(&allow.write),
            deny: absolute(&deny.unwrap_or_default()),
            env: allow.env.iter().filter_map(|name| Some((name.to_string(), std::env::var(&**name).ok()?))).collect(),
            limits: limits.into_iter().map(|(name, value)| (name.into(), value)).collect(),
        })
    }

    async fn command(&self, args: Vec<String>, on_terminal: bool) -> Result<Value> {
        let mut command = std::process::Command::new(self.program);
        command.args(args).current_dir(self.root).env_clear().stdin(Stdio::null());
        // With no colour and a dumb terminal, any escape that shows is a skill's.
        command
            .env("SKILLCELL_HOME", &self.home.config)
            .env("HOME", self.root.join("user"))
            .env("NO_COLOR", "1")
            .env("TERM", "dumb")
            .envs(self.native_probe.map(|_| ("PATH", self.search_path())));
        let run = move || match on_terminal {
            true => terminal::run(command).map(|(code, shown)| (code, shown, Vec::new())),
            false => command.output().map(|output| (output.status.code(), output.stdout, output.stderr)),
        };
        let (code, stdout, stderr) = tokio::task::spawn_blocking(run).await.map_err(bad)?.map_err(bad)?;
        Ok(
            json!({"exit_code": code, "stdout": String::from_utf8_lossy(&stdout), "stderr": String::from_utf8_lossy(&stderr)}),
        )
    }
}

fn either(result: Result<impl Serialize>) -> Value {
    let mut seen = result.as_ref().map_or_else(|_| json!({}), |value| json!(value));
    seen["error"] = json!(result.err());
    seen
}

struct Swapper(Arc<AtomicBool>, Option<std::thread::JoinHandle<()>>);

impl Swapper {
    fn start(root: &Path, paths: &[String; 2]) -> Self {
        let ([one, other], aside, stop) =
            (paths.clone().map(|path| root.join(path)), root.join(".aside"), Arc::<AtomicBool>::default());
        let stopped = stop.clone();
        let swap = move || {
            while !stopped.load(Relaxed) {
                // Twice, so that it always ends as it began.
                for (from, to) in [(&one, &aside), (&other, &one), (&aside, &other)].repeat(2) {
                    let _ = std::fs::rename(from, to);
                }
            }
        };
        Self(stop, Some(std::thread::spawn(swap)))
    }
}

impl Drop for Swapper {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
        self.1.take().map(std::thread::JoinHandle::join);
    }
}
