use std::{ffi::OsString, process::ExitCode};

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::{
    Cause, Error, ExecOutcome,
    cli::{
        allow, bridge, changes, common::Common, conformance, connect, doctor, exec, gateway, inspect, install, log,
        login, output, reading, revoke, run, serve, setup, tenant, tools, trusting, workflow, writing,
    },
};

/// Use Agent Skills that you do not trust: validate, narrow, inject, and run in a sandbox.
#[derive(Parser)]
#[command(
    name = "skillcell",
    version,
    after_help = "Example:\n  skillcell call doc-outline__outline '{\"path\":\"README.md\"}' --read .\n\n\
                  Exit codes: 0 done, 1 the skill or tool failed, 2 bad usage or input, 3 denied, 4 over a limit."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

macro_rules! commands {
    ($($(#[$about:meta])* $name:ident($arguments:ty) = $example:literal,)*) => {
        #[derive(Subcommand)]
        #[command(defer = true)]
        enum Command {
            $($(#[$about])* #[command(after_help = concat!("Example:\n  skillcell ", $example))] $name($arguments),)*
        }

        impl Command {
            fn run(self, common: &Common) -> anyhow::Result<u8> {
                match self {
                    $(Self::$name(arguments) => Ok(arguments.run(common)?),)*
                }
            }
        }
    };
}

commands! {
    /// List the skills, and the reason for each one that is left out
    List(reading::List) = "list --skills ./skills",
    /// Print the names and descriptions that go into a system prompt
    Index(reading::Index) = "index --budget 4000",
    /// Show a skill's details without activating it
    Info(reading::Info) = "info doc-outline",
    /// Validate and narrow a skill, then print what the model gets
    Activate(reading::Activate) = "activate doc-outline 'check the manual' --read .",
    /// Print a prompt with the skills that it calls for put before it
    Prompt(reading::Prompt) = "prompt '/doc-outline README.md'",
    /// Call a tool in a fresh sandbox
    Call(tools::Call) = "call doc-outline__outline '{\"path\":\"README.md\"}' --read .",
    /// Run a skill's script or plain component, or a command line, in a fresh sandbox
    Exec(exec::Exec) = "exec some-skill scripts/report.py --read . --write out -- data.csv --out out/report.md",
    /// Find the skills and tools that fit a request
    Search(tools::Search) = "search 'broken links in the docs'",
    /// Choose a tool for a task and, where that is safe, run it
    Route(gateway::Route) = "route 'show issue #41 in acme/site' --dry-run",
    /// Run a pipeline of prompts and delegations
    Run(run::Run) = "run release --audience operators --dry-run < changes.txt",
    /// Serve the skills and tools over MCP
    Serve(serve::Serve) = "serve --read .",
    /// Add, list and remove the tenants of an HTTP server
    Tenant(tenant::Tenant) = "tenant add acme --within /srv/docs/acme",
    /// Check whole bundles
    Validate(trusting::Validate) = "validate --strict ./skills",
    /// Show what to read before trusting skills, or fail a build on it
    Inspect(inspect::Inspect) = "inspect ./downloaded/some-skill",
    /// Review and pin skills from a folder, a git repository or an archive
    Install(install::Install) = "install anthropics/skills --skill pdf",
    /// Show what has changed at the source of installed skills, then replace them
    Update(install::Update) = "update pdf",
    /// Uninstall skills
    Remove(install::Remove) = "remove pdf",
    /// Check that the installed skills are byte for byte what the lock file pins
    Verify(install::Verify) = "verify --lock skillcell.lock",
    /// Give one skill permissions, or trust this project's skills
    Allow(allow::Allow) = "allow doc-outline --read ./docs",
    /// Take a skill's permissions away, or stop trusting this project
    Revoke(revoke::Revoke) = "revoke doc-outline",
    /// Let a disabled skill be used
    Enable(trusting::Switch<true>) = "enable csv-json",
    /// Hide a skill from models and refuse its tools
    Disable(trusting::Switch<false>) = "disable csv-json",
    /// Show the audit log
    Log(log::Log) = "log --denied",
    /// Show what a call did to files
    Changes(changes::Show) = "changes",
    /// Put back what a call did to files
    Undo(changes::Undo) = "undo",
    /// Start a skill that works as it is
    New(writing::New) = "new word-count --lang rust",
    /// Compile your skill's component and write its tools.json
    Build(writing::Build) = "build word-count",
    /// Check each of the sandbox's promises on this machine
    Conformance(conformance::Conformance) = "conformance --junit report.xml",
    /// Set an agent up to use skillcell, or print the entry that would
    Connect(connect::Connect) = "connect claude-code --apply",
    /// List the upstream servers' tools again, and group them
    Refresh(gateway::Refresh) = "refresh",
    /// Log in to an upstream server that wants OAuth
    Login(login::Login) = "login github",
    /// Forget an upstream server's tokens
    Logout(login::Logout) = "logout github",
    /// Put prerequisite calls before tools
    Workflow(workflow::Workflow) = "workflow add --template github-pr",
    /// Show what works on this machine, and how to get the rest
    Doctor(doctor::Doctor) = "doctor",
    /// Download and build an optional part
    Setup(setup::Setup) = "setup python",
    /// Serve the Python package
    #[command(hide = true)]
    Bridge(bridge::Bridge) = "bridge",
    /// Print a shell's completions
    Completions(Completions) = "completions bash > ~/.local/share/bash-completion/completions/skillcell",
}

#[derive(Args)]
struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    fn run(self, _: &Common) -> crate::Result<u8> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "skillcell", &mut script);
        output::data(&String::from_utf8_lossy(&script))
    }
}

/// A pipeline's own arguments are flags that only its file knows, so `run` takes `--name value` as `--arg name=value`.
fn parse() -> std::result::Result<Cli, clap::Error> {
    let mut words: Vec<_> = std::env::args_os().collect();
    if let Some(cli) = parse_quickly(&words) {
        return Ok(cli);
    }
    loop {
        let usage = match Cli::try_parse_from(&words) {
            Err(usage)
                if usage.kind() == clap::error::ErrorKind::UnknownArgument
                    && subcommand().as_deref() == Some("run") =>
            {
                usage
            }
            parsed => return parsed,
        };
        let flag = usage.get(clap::error::ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
        let at = words.iter().position(|word| word.to_string_lossy().split('=').next() == Some(&flag));
        let Some((at, word)) = at.and_then(|at| Some((at, words[at].to_str()?.strip_prefix("--")?.to_owned()))) else {
            return Err(usage);
        };
        let value = if word.contains('=') {
            String::new()
        } else if at + 1 < words.len() {
            format!("={}", words.remove(at + 1).display())
        } else {
            return Err(usage);
        };
        words[at] = format!("--arg={word}{value}").into();
    }
}

/// clap copies the common flags into every subcommand, which takes a tenth of a short run. So a line that starts
/// with a subcommand is first tried with that one alone. Help and errors come from the whole.
fn parse_quickly(words: &[OsString]) -> Option<Cli> {
    let bare = || clap::Command::new("skillcell");
    let named = Command::augment_subcommands(bare()).find_subcommand(words.get(1)?)?.clone();
    let matches = Common::augment_args(bare()).subcommand(named).try_get_matches_from(words).ok()?;
    Cli::from_arg_matches(&matches).ok()
}

/// The subcommand of a command line that does not parse.
fn subcommand() -> Option<String> {
    Cli::command().ignore_errors(true).try_get_matches().ok()?.subcommand_name().map(String::from)
}

pub fn main() -> ExitCode {
    if let Some(code) = crate::conformance::probe::serve_as_probe() {
        return code;
    }
    let Cli { command, common } = match parse() {
        Ok(cli) => cli,
        Err(usage) => {
            let _ = usage.print();
            // A script's own exit code may be 2.
            let is_exec = || subcommand().as_deref() == Some("exec");
            return ExitCode::from(if usage.exit_code() != 0 && is_exec() {
                ExecOutcome::OWN_FAILURE
            } else {
                usage.exit_code()
            } as u8);
        }
    };
    // The cases provoke warnings on purpose.
    if common.verbose || !matches!(command, Command::Conformance(_)) {
        output::start_logging(common.verbose);
    }
    ExitCode::from(command.run(&common).unwrap_or_else(|failure| {
        let error = with_context(failure);
        if common.json {
            let _ = output::json(&serde_json::json!({"error": error}));
        }
        output::error(&error)
    }))
}

/// The library's error, with what the command was doing in front of its message.
fn with_context(failure: anyhow::Error) -> Error {
    let message = format!("{failure:#}");
    match failure.downcast::<Error>() {
        Ok(error) => Error { message, ..error },
        Err(_) => Error::invalid(Cause::Usage, message),
    }
}

#[test]
fn every_command_is_well_formed_and_has_an_example_that_parses() {
    Cli::command().debug_assert();
    let mut built = Cli::command();
    built.build();
    let mut flags: Vec<_> =
        built.find_subcommand("run").unwrap().get_arguments().filter_map(clap::Arg::get_long).collect();
    flags.sort_unstable();
    assert_eq!(flags.join(" "), crate::pipeline::definition::RESERVED);
    for command in Cli::command().get_subcommands() {
        let help = command.get_after_help().unwrap().to_string();
        let example =
            help.lines().nth(1).unwrap().split(['<', '>']).next().unwrap().replace("--audience ", "--arg audience=");
        let words: Vec<_> = shlex::split(&example).unwrap().into_iter().map(OsString::from).collect();
        assert!(Cli::try_parse_from(&words).is_ok() && parse_quickly(&words).is_some(), "{example}");
    }
}
