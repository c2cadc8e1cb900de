//! The command and the server, against other programs. A peer that is not installed is said to be missing.

use std::{
    io::{Read, Write},
    process::Stdio,
};

use serde_json::json;
use skillcell::{Exec, Policy, Run};

use crate::{
    bench::{Bench, guest, race, report, run, time},
    inputs,
    mcp::{self, Client},
};

pub fn installed(bench: &Bench, program: &str, args: &[&str]) -> bool {
    let found = bench.program(program, args).stderr(Stdio::null()).status().is_ok_and(|status| status.success());
    if !found {
        println!("NOT MEASURED: `{program} {}` fails", args.join(" "));
    }
    found
}

/// Real skills if `--skills` names a folder of them.
fn thousand(bench: &Bench) -> std::path::PathBuf {
    bench.option("--skills").map_or_else(|| inputs::skills(bench, 1000), Into::into)
}

pub fn list(bench: &mut Bench) {
    let list = |folder: &std::path::Path| bench.skillcell(&["list", "--skills", folder.to_str().unwrap()]);
    let mut ours = list(&thousand(bench));
    if installed(bench, "openskills", &["--version"]) {
        let project = bench.root.join("peer/.claude");
        std::fs::create_dir_all(&project)
            .and_then(|()| std::os::unix::fs::symlink(thousand(bench), project.join("skills")))
            .unwrap();
        let mut peer = bench.program("openskills", &["list"]);
        peer.current_dir(bench.root.join("peer"));
        report("`list`, 1,000 skills", "openskills", race([&mut || run(&mut ours), &mut || run(&mut peer)]));
    }
    let [mut small, mut large] = [1000, 10_000].map(|count| list(&inputs::skills(bench, count)));
    report("`list`, 10,000 skills", "1,000 skills", race([&mut || run(&mut large), &mut || run(&mut small)]));
}

pub fn mcp(bench: &mut Bench) {
    let params = mcp::call("echo__echo", &json!({"message": "hello"}));
    let (mut ours, mut floor) = (
        Client::start(&mut bench.skillcell(&["serve", "--read", ".", "--skills", &guest("echo")])),
        Client::floor(bench),
    );
    report(
        "MCP `tools/call`, audit on",
        "bare loop",
        race([&mut || ours.request("tools/call", &params), &mut || floor.request("tools/call", &params)]),
    );
    match bench.option("--act") {
        Some(command) => {
            let mut peer =
                Client::start(bench.program("sh", &["-c", &format!("exec {command}")]).stderr(Stdio::null()));
            let plain = params.replace("echo__", "");
            let [own, theirs, pipe] = race([
                &mut || ours.request("tools/call", &params),
                &mut || peer.request("tools/call", &plain),
                &mut || floor.request("tools/call", &params),
            ]);
            report("MCP `tools/call`, audit on", "ACT", [own, theirs]);
            report("The same, above the bare loop", "ACT", [own - pipe, theirs - pipe]);
        }
        None => println!("NOT MEASURED: ACT; give `--act \"$(benches/act/build)\"`"),
    }
    let (skills, mut resident) = (thousand(bench), 0.0);
    let [first] = race([&mut || {
        let mut client = Client::start(&mut bench.skillcell(&[
            "serve",
            "--skills",
            skills.to_str().unwrap(),
            "--skills",
            &guest("echo"),
        ]));
        client.request("tools/list", "{}");
        client.request("tools/call", &params);
        resident = client.megabytes("VmHWM");
    }]);
    println!(
        "| With 1,000 skills: from spawn to `tools/list` and a first call; resident | {} | {resident:.0} MB | |",
        time(first)
    );
}

pub fn native_python() -> String {
    // Past any launcher, such as pyenv's, which takes longer than the script.
    let found = std::process::Command::new("python3")
        .args(["-c", "import sys; print(sys.executable, end='')"])
        .output()
        .unwrap();
    String::from_utf8(found.stdout).unwrap()
}

/// So that both sides run the same versions.
fn built_in_packages(bench: &Bench) -> std::path::PathBuf {
    let engines = bench.home().join("store/python").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let packages = engines.map(|engine| engine.join("lib/site-packages")).filter(|folder| folder.is_dir());
    packages.max_by_key(|folder| folder.metadata().unwrap().modified().unwrap()).unwrap()
}

pub fn python(bench: &mut Bench) {
    run(&mut bench.skillcell(&["setup", "python"]));
    let (skill, table, python) = (inputs::scripts(bench), inputs::table(bench, 20), native_python());
    let session =
        bench.audited_host().skills(&skill).policy(Policy::default().read(".")).build().unwrap().session("bench");
    let table = table.to_str().unwrap();
    let in_host = |script| {
        assert_eq!(bench.runtime.block_on(session.exec(Exec::file("scripts", script).args([table]))).exit_code, 0)
    };
    let mut native = bench.program(&python, &["scripts/report.py", table]);
    report(
        "A short Python script, in a running host",
        "python3",
        race([&mut || in_host("report.py"), &mut || run(&mut native)]),
    );
    let with_eryx = bench.option("--eryx").unwrap_or(&python);
    if installed(bench, with_eryx, &["-c", "import eryx"]) {
        beside_eryx(bench, with_eryx, table, &mut || in_host("report.py"));
    }
    let mut ours = bench.skillcell(&["exec", "./scripts", "report.py", "--read", ".", "--", table]);
    report("The same, whole process", "python3", race([&mut || run(&mut ours), &mut || run(&mut native)]));
    let mut native = bench.program(&python, &["scripts/loop.py"]);
    report("A CPU-bound Python loop", "python3", race([&mut || in_host("loop.py"), &mut || run(&mut native)]));
}

pub fn python_jobs(bench: &mut Bench) {
    run(&mut bench.skillcell(&["setup", "python"]));
    let (skill, python) = (inputs::scripts(bench), native_python());
    bench.write("scripts/jobs.py", include_str!("jobs.py"));
    let (tree, packages) = (inputs::files(bench, 20_000), built_in_packages(bench));
    let session =
        bench.audited_host().skills(&skill).policy(Policy::default().read(".")).build().unwrap().session("bench");
    for job in ["openpyxl", "yaml", "json", "hashing", "compressing", "walking"] {
        let args = [job, tree.to_str().unwrap()];
        let mut in_cell = || {
            assert_eq!(bench.runtime.block_on(session.exec(Exec::file("scripts", "jobs.py").args(args))).exit_code, 0)
        };
        let mut native = bench.program(&python, &["scripts/jobs.py", args[0], args[1]]);
        native
            .env("PYTHONPATH", &packages)
            .env("PYTHONPYCACHEPREFIX", bench.root.join("bytecode"))
            .env_remove("PYTHONDONTWRITEBYTECODE");
        report(&format!("A Python job: {job}"), "python3", race([&mut in_cell, &mut || run(&mut native)]));
    }
}

/// eryx is in a process of its own, so each of its runs also takes a round trip through a pipe.
fn beside_eryx(bench: &Bench, python: &str, table: &str, ours: &mut dyn FnMut()) {
    let script = bench.write("with_eryx.py", include_str!("with_eryx.py"));
    let mut command = bench.program(python, &[script.to_str().unwrap(), "scripts/report.py", table]);
    let mut eryx = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut requests, mut answers) = (eryx.stdin.take().unwrap(), eryx.stdout.take().unwrap());
    let mut theirs = || requests.write_all(b"\n").and_then(|()| answers.read_exact(&mut [0])).unwrap();
    report("A short Python script, in a running host", "eryx, imports baked in", race([ours, &mut theirs]));
    drop(requests);
    assert!(eryx.wait().unwrap().success());
}

pub fn gateway(bench: &mut Bench) {
    let (config, arguments) = (inputs::upstream(bench, 10), json!({"message": "hello"}));
    let (mut ours, mut direct) = (
        Client::start(&mut bench.skillcell(&["serve", "--mcp-config", config.to_str().unwrap()])),
        Client::floor(bench),
    );
    let (through, plain) =
        (mcp::call("call", &json!({"name": "up10__echo", "arguments": arguments})), mcp::call("echo", &arguments));
    let [through, plain] =
        race([&mut || ours.request("tools/call", &through), &mut || direct.request("tools/call", &plain)]);
    println!(
        "| A call through the gateway; direct; added | {} | {} | {} |",
        time(through),
        time(plain),
        time(through - plain)
    );

    let (session, pipeline) = (bench.audited_host().build().unwrap().session("bench"), pipeline(bench, 10));
    let mut cat = bench.program("/bin/cat", &[]);
    cat.stdin(Stdio::piped()).stdout(Stdio::piped());
    let [ours, provider] = race([
        &mut || drop(bench.runtime.block_on(session.run(&pipeline, Run::default())).into_result().unwrap()),
        &mut || (0..10).for_each(|_| drop(cat.output().unwrap())),
    ]);
    println!(
        "| A pipeline step with a skill; its provider alone; added | {} | {} | {} |",
        time(ours / 10.0),
        time(provider / 10.0),
        time((ours - provider) / 10.0)
    );
}

/// A pipeline of this many steps, each of which sends a skill and a prompt to `cat`.
pub fn pipeline(bench: &Bench, steps: usize) -> String {
    let (name, step) = (
        format!("steps-{steps}"),
        json!({"type": "prompt", "provider": "cat", "skills": ["doc-outline"], "prompt": "Say: {input}"}),
    );
    bench.write(
        bench.home().join("providers/cat/provider.yaml").to_str().unwrap(),
        "{kind: command, command: [/bin/cat]}",
    );
    bench.write(&format!("{name}.yaml"), json!({"steps": vec![step; steps]}).to_string()).to_str().unwrap().into()
}
