//! The native cell, against bubblewrap alone and the sandboxes that are built on it.

use std::process::{Command, Stdio};

use serde_json::json;
use skillcell::{Allow, Exec, Policy};

use crate::{
    bench::{Bench, race, report, run},
    inputs,
    mcp::{self, Client},
    peers::installed,
};

const JOBS: [(&str, &str); 6] = [
    ("`git status` on 3,000 files", "git status --porcelain"),
    ("`grep -r` in them", "grep -rl bacefo tree | wc -l"),
    ("`git log --stat`", "git log --stat | wc -l"),
    ("A CPU-bound job", "awk 'BEGIN { for (i = 0; i < 20000000; i++) n += i % 7; print n }'"),
    ("200 programs, one after the other", "for i in {1..200}; do /usr/bin/true; done"),
    ("Reading 100 MB", "wc -l < large.txt"),
];

/// With plain bind mounts.
fn bubblewrap(bench: &Bench, line: &str) -> Command {
    let project = bench.project().to_string_lossy().into_owned();
    let system = ["--unshare-all", "--die-with-parent", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev"];
    let mut command =
        bench.program("bwrap", &[&system[..], &["--bind", &project, &project, "bash", "-c", line]].concat());
    command.env("LANG", "C.UTF-8").env_remove("LC_ALL").env("GIT_OPTIONAL_LOCKS", "0");
    command
}

/// In folders of 30, as source code lies.
fn repository(bench: &Bench) {
    for number in 0..3000 {
        bench.write(&format!("tree/{}/{}/{number}.txt", number / 300, number / 30), inputs::words(number, 600));
    }
    // An index that is no newer than its files makes git read them all.
    std::thread::sleep(std::time::Duration::from_millis(1100));
    let commit = "git init -q && git add tree && git -c user.name=n -c user.email=n@example.com commit -qm files";
    run(&mut bench.program("bash", &["-c", commit]));
}

pub fn cell(bench: &mut Bench) {
    let skill = inputs::scripts(bench);
    let empty = || bench.skillcell(&["exec", "./scripts", "--native", "--read", ".", "--command", "true"]);
    if !installed(bench, "bwrap", &["--version"]) {
        return;
    }
    let policy = Policy::default().read(".").read(".git").allow(&Allow { native: true, ..Allow::default() });
    let session = bench.audited_host().skills(&skill).policy(policy).build().unwrap().session("bench");
    let in_host = |line: &str| {
        let result = bench.runtime.block_on(session.exec(Exec::command("scripts", line)));
        assert!(result.exit_code == 0 && result.stderr.is_empty(), "{line}: {result:?}");
        result.stdout
    };
    let compare = |what: &str, line: &str| {
        assert_eq!(in_host(line), bubblewrap(bench, line).stdout(Stdio::piped()).output().unwrap().stdout);
        let mut piped = || drop(bubblewrap(bench, line).stdout(Stdio::piped()).output());
        report(what, "bubblewrap", race([&mut || drop(in_host(line)), &mut piped]));
    };

    compare("An empty command, in a running host", "true");
    let mut server = Client::start(&mut bench.skillcell(&["serve", "--skills", "scripts", "--native", "--read", "."]));
    let call = mcp::call("exec", &json!({"skill": "scripts", "command": "true"}));
    let mut floor = || run(&mut bubblewrap(bench, "true"));
    report("The same over MCP", "bubblewrap", race([&mut || server.request("tools/call", &call), &mut floor]));
    report("The same, whole process", "bubblewrap", race([&mut || run(&mut empty()), &mut floor]));
    for (name, peer, args) in
        [("`codex sandbox`", "codex", &["sandbox", "--", "true"][..]), ("`srt`", "srt", &["true"])]
    {
        if installed(bench, peer, args) {
            let mut theirs = || run(bench.program(peer, args).stderr(Stdio::null()));
            report("The same, whole process", name, race([&mut || run(&mut empty()), &mut theirs]));
        }
    }

    repository(bench);
    compare("An empty command, with 3,000 files granted", "true");
    bench.write("large.txt", (inputs::words(1, 142) + "\n").repeat(100_000));
    JOBS.iter().for_each(|(what, line)| compare(what, line));
}
