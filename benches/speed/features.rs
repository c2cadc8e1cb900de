//! Every feature through the library, the command and MCP, small and large, ranked by its distance from a floor.
//!
//! A row's floor is the least that its work takes without us. The command's adds the start of a bare process,
//! and MCP's a bare round trip. The library and the server are warm; the command starts afresh.

use std::{cell::RefCell, fs, path::Path, process::Stdio};

use futures::future::join_all;
use serde_json::{Value, json};
use skillcell::{Digest, Exec, Host, HostBuilder, InstallSource, Policy, Run, Session};

use crate::{
    bench::{self, Bench, guest, peak, race, time},
    cells::{self, call},
    inputs,
    mcp::{self, Client},
    peers,
};

/// One feature at one size.
struct Row<'a> {
    name: String,
    /// `--skills`, and then the other flags of the command and the server.
    skills: Vec<String>,
    upstream: Option<&'a Path>,
    library: &'a dyn Fn(&Session),
    /// With its standard input. Empty where the interface does not have the feature.
    command: (&'a [&'a str], &'a str),
    /// How many at once, the method and its parameters.
    request: Option<(usize, &'a str, String)>,
    floor: &'a dyn Fn(),
}

struct Table<'a> {
    bench: &'a Bench,
    /// Of the row that is being measured.
    host: RefCell<Option<Host>>,
    /// With the distance to rank them by.
    lines: RefCell<Vec<(f64, String)>>,
}

pub fn run(bench: &mut Bench) {
    let table = Table { bench, host: RefCell::default(), lines: RefCell::default() };
    let groups = [
        ("catalog", catalog as fn(&Table<'_>, bool)),
        ("call", calls),
        ("exec", programs),
        ("plans", plans),
        ("gateway", gateway),
        ("pipeline", pipeline),
        ("install", store),
    ];
    for (_, group) in groups.iter().filter(|(name, _)| bench.only().is_none_or(|only| only == *name)) {
        [false, true].into_iter().for_each(|large| group(&table, large));
    }
    let mut lines = table.lines.into_inner();
    lines.sort_by(|a, b| b.0.total_cmp(&a.0));
    println!("| Feature | Floor | Library | Command | MCP |\n|---|---|---|---|---|");
    lines.iter().for_each(|(_, line)| println!("{line}"));
}

impl Table<'_> {
    fn measure(&self, row: Row<'_>) {
        let bench = self.bench;
        let mut flags = vec!["--read", ".", "--tool", "*"];
        flags.extend(row.skills.iter().flat_map(|skill| ["--skills", skill]));
        flags.extend(row.upstream.iter().flat_map(|file| ["--mcp-config", file.to_str().unwrap()]));
        let builder =
            row.skills.iter().fold(bench.audited_host(), HostBuilder::skills).policy(cells::any_tool().read("."));
        let host = row.upstream.iter().fold(builder, HostBuilder::upstreams).build().unwrap();
        self.host.replace(Some(host.clone()));
        let (session, mut distance) = (host.session("bench"), 0f64);
        let [ours, floor] = race([&mut || (row.library)(&session), &mut || (row.floor)()]);
        let mut cell = |ours: f64, floor: f64, megabytes: f64| {
            distance = distance.max(ours / floor);
            format!("{} ({:.1}×), {megabytes:.0} MB", time(ours), ours / floor)
        };
        let before = bench::megabytes("self", "VmRSS");
        let library = cell(ours, floor, (peak(|| (row.library)(&session)) - before).max(0.0));
        bench.runtime.block_on(host.shutdown());

        let ((words, input), used) = (row.command, bench.project().join("peak"));
        let command = words.split_first().map_or("".into(), |(verb, rest)| {
            let (input, words) = (bench.write("stdin", input), [&[*verb], &flags[..], rest].concat());
            let start = |program: &str, before: &[&str]| {
                bench::run(
                    bench
                        .program(program, before)
                        .args(&words)
                        .stdin(fs::File::open(&input).unwrap())
                        .stderr(Stdio::null()),
                )
            };
            let [ours, bare] =
                race([&mut || start(bench.binary(), &[]), &mut || bench::run(&mut bench.program("/bin/true", &[]))]);
            start("/usr/bin/time", &["-f", "%M", "-o", used.to_str().unwrap(), bench.binary()]);
            cell(ours, floor + bare, fs::read_to_string(&used).unwrap().trim().parse::<f64>().unwrap() * 1024.0 / 1e6)
        });
        let served = row.request.map_or("".into(), |(count, method, params)| {
            let (mut client, mut bare) =
                (Client::start(bench.skillcell(&["serve"]).args(&flags)), Client::floor(bench));
            let [ours, bare] = race([&mut || client.at_once(count, method, &params), &mut || {
                bare.at_once(count, "tools/call", &params)
            }]);
            cell(ours, floor + bare, client.megabytes("VmHWM"))
        });
        self.lines
            .borrow_mut()
            .push((distance, format!("| {} | {} | {library} | {command} | {served} |", row.name, time(floor))));
    }

    fn wait<T>(&self, work: impl Future<Output = T>) -> T {
        self.bench.runtime.block_on(work)
    }
}

fn tool(name: &str, arguments: Value) -> Option<(usize, &'static str, String)> {
    Some((1, "tools/call", mcp::call(name, &arguments)))
}

fn text(path: &Path) -> String {
    path.to_str().unwrap().into()
}

/// The floor is reading the files that the answer depends on.
fn catalog(table: &Table<'_>, large: bool) {
    let count = if large { 10_000 } else { 10 };
    let (folder, query) = (inputs::skills(table.bench, count), inputs::words(3, 8));
    let read =
        |count| (0..count).for_each(|number| drop(fs::read(folder.join(format!("skill-{number}/SKILL.md"))).unwrap()));
    let row = |name: &str, library: &dyn Fn(&Session), command: &[&str], request, files| {
        let name = format!("{name}, {count} skills");
        table.measure(Row {
            name,
            skills: vec![text(&folder)],
            upstream: None,
            library,
            command: (command, ""),
            request,
            floor: &|| read(files),
        });
    };
    row(
        "list",
        &|_| assert_eq!(table.host.borrow().as_ref().unwrap().list().skills.len(), count),
        &["list"],
        Some((1, "prompts/list", "{}".into())),
        count,
    );
    row(
        "index",
        &|session| assert!(!session.index().is_empty()),
        &["index"],
        Some((1, "tools/list", "{}".into())),
        count,
    );
    row(
        "search",
        &|session| assert!(!session.search(&query, 5).unwrap().is_empty()),
        &["search", &query],
        tool("search", json!({"query": query})),
        count,
    );
    row(
        "activate",
        &|session| drop(session.activate("skill-7", "").unwrap()),
        &["activate", "skill-7"],
        tool("skill", json!({"name": "skill-7"})),
        1,
    );
}

/// The floor is the stock embedding.
fn calls(table: &Table<'_>, large: bool) {
    let stock = cells::stock();
    let row = |name: String, bare: &str, input: Value, callers: usize, folder: Option<&Path>| {
        let (full, json) = (format!("echo__{bare}"), input.to_string());
        table.measure(Row {
            name,
            skills: vec![guest("echo")],
            upstream: None,
            library: &|session| drop(table.wait(join_all((0..callers).map(|_| call(session, &full, input.clone()))))),
            command: (&["call", &full, "-"][..if callers == 1 { 3 } else { 0 }], &json),
            request: Some((callers, "tools/call", mcp::call(&full, &input))),
            floor: &|| (0..callers).for_each(|_| drop(table.wait(stock.call(bare, &json, folder)))),
        });
    };
    let (size, bytes, files) = if large { ("10 MB", 10_000_000, 100_000) } else { ("100 B", 100, 10) };
    let folder = inputs::files(table.bench, files);
    row(format!("call, {size}"), "echo", json!({"message": inputs::words(1, bytes / 7)}), 1, None);
    row(format!("call, {files} files"), "read-all", json!({"path": folder}), 1, Some(&folder));
    if large {
        row("call, 64 callers".into(), "echo", json!({"message": "hello"}), 64, None);
    }
}

/// The floors are a stock call that takes as many bytes, and python3.
fn programs(table: &Table<'_>, large: bool) {
    let (bench, stock, python) = (table.bench, cells::stock(), peers::native_python());
    bench::run(&mut bench.skillcell(&["setup", "python"]));
    let row = |name: String, skill: &str, file: &str, argument: &str, stdin: &str, floor: &dyn Fn()| {
        let own = skill.rsplit('/').next().unwrap();
        let library = |session: &Session| {
            let mut exec = Exec::file(own, file).args([argument]);
            exec.stdin = skillcell::ExecInput::Bytes(stdin.into());
            assert_eq!(table.wait(session.exec(exec)).exit_code, 0);
        };
        let request = tool("exec", json!({"skill": own, "file": file, "args": [argument], "stdin": stdin}));
        table.measure(Row {
            name,
            skills: vec![skill.into()],
            upstream: None,
            library: &library,
            command: (&["exec", own, file, "--", argument], stdin),
            request,
            floor,
        });
    };
    let (size, stdin, rows) =
        if large { ("10 MB", inputs::words(1, 10_000_000 / 7), 200_000) } else { ("100 B", inputs::words(1, 14), 20) };
    let (message, csv) = (json!({"message": stdin}).to_string(), text(&inputs::table(bench, rows)));
    row(format!("exec a component, {size}"), &guest("probe"), "command.wasm", r#"[["stdin"]]"#, &stdin, &|| {
        drop(table.wait(stock.call("echo", &message, None)))
    });
    let skill = text(&inputs::scripts(bench));
    row(format!("exec Python, {rows} rows"), &skill, "report.py", &csv, "", &|| {
        bench::run(&mut bench.program(&python, &["scripts/report.py", &csv]))
    });
}

/// The floor is the same calls on the stock embedding.
fn plans(table: &Table<'_>, large: bool) {
    let (stock, calls, bytes) = (cells::stock(), if large { 100 } else { 5 }, if large { 1_000_000 } else { 100 });
    let floor =
        |calls, input: &Value| (0..calls).for_each(|_| drop(table.wait(stock.call("echo", &input.to_string(), None))));
    let (skill, hello) =
        (inputs::composite(table.bench, &format!("fan-{calls}"), "echo__echo", calls), json!({"message": "hello"}));
    let all = format!("fan-{calls}__all");
    table.measure(Row {
        name: format!("composite, {calls} calls"),
        skills: vec![guest("echo"), text(&skill)],
        upstream: None,
        library: &|session| drop(table.wait(call(session, &all, hello.clone()))),
        command: (&["call", &all, "-"], &hello.to_string()),
        request: tool(&all, hello.clone()),
        floor: &|| floor(calls, &hello),
    });
    let input = json!({"message": inputs::words(1, bytes / 7)});
    let link = |number: usize| json!({"tool": "echo", "params": if number == 0 { input.clone() } else { json!({"message": format!("$r{}.message", number - 1)}) }, "output_as": format!("r{number}")});
    for (kind, steps) in
        [("BATCH", vec![json!({"tool": "echo", "params": input}); 10]), ("CHAIN", (0..5).map(link).collect())]
    {
        let task = format!("{kind}: {}", json!(steps));
        table.measure(Row {
            name: format!("{}, {} calls of {bytes} B", kind.to_lowercase(), steps.len()),
            skills: vec![guest("echo")],
            upstream: None,
            library: &|session| drop(table.wait(session.route(&task, Default::default())).into_result().unwrap()),
            command: (&["route", "-"], &task),
            request: tool("route", json!({"task": task})),
            floor: &|| floor(steps.len(), &input),
        });
    }
}

/// The floor is calling the running server directly.
fn gateway(table: &Table<'_>, large: bool) {
    let count = if large { 5000 } else { 10 };
    let (config, direct, hello) =
        (inputs::upstream(table.bench, count), RefCell::new(Client::floor(table.bench)), json!({"message": "hello"}));
    let (name, params, query) = (format!("up{count}__echo"), mcp::call("echo", &hello), inputs::words(3, 8));
    let row = |what: &str, library: &dyn Fn(&Session), command: &[&str], request| {
        let floor = || direct.borrow_mut().request("tools/call", &params);
        table.measure(Row {
            name: format!("{what}, {count} tools"),
            skills: vec![],
            upstream: Some(&config),
            library,
            command: (command, ""),
            request,
            floor: &floor,
        });
    };
    row(
        "gateway call",
        &|session| drop(table.wait(call(session, &name, hello.clone()))),
        &["call", &name, &hello.to_string()],
        tool(&name, hello.clone()),
    );
    let options = skillcell::RouteOptions { dry_run: true, ..Default::default() };
    let route = |session: &Session| drop(table.wait(session.route(&query, options.clone())).into_result().unwrap());
    row(
        "route by words",
        &route,
        &["route", "--dry-run", &query],
        tool("route", json!({"task": query, "dry_run": true})),
    );
}

/// The floor is running the provider.
fn pipeline(table: &Table<'_>, large: bool) {
    let (bench, steps) = (table.bench, if large { 100 } else { 1 });
    let named = bench.home().join("pipelines/bench.yaml");
    bench.write(&text(&named), fs::read(peers::pipeline(bench, steps)).unwrap());
    table.measure(Row {
        name: format!("pipeline, {steps} steps"),
        skills: vec![],
        upstream: None,
        library: &|session| drop(table.wait(session.run("bench", Run::default())).into_result().unwrap()),
        command: (&["run", "bench"], ""),
        request: tool("pipeline__bench", json!({})),
        floor: &|| {
            (0..steps).for_each(|_| {
                drop(bench.program("/bin/cat", &[]).stdin(Stdio::piped()).stdout(Stdio::piped()).output().unwrap())
            })
        },
    });
    fs::remove_file(named).unwrap();
}

/// The floors are `cp -R` with a flush, and hashing the files. No MCP tool can change the store.
fn store(table: &Table<'_>, large: bool) {
    let (bench, count) = (table.bench, if large { 4000 } else { 10 });
    let (folder, host) = (inputs::bundle(bench, count), bench.host().policy(Policy::default()).build().unwrap());
    let (source, copy, turn) = (text(&folder), bench.project().join("copy"), std::cell::Cell::new(0));
    let row = |what: &str, library: &dyn Fn(&Session), command: &[&str], floor: &dyn Fn()| {
        table.measure(Row {
            name: format!("{what}, {count} files"),
            skills: vec![],
            upstream: None,
            library,
            command: (command, ""),
            request: None,
            floor,
        });
    };
    // A change each time, or there would be nothing to install. The command then finds it up to date.
    let install = |_: &Session| {
        fs::write(folder.join("turn"), turn.replace(turn.get() + 1).to_string()).unwrap();
        host.install(&host.stage(&InstallSource::parse(&source).unwrap()).unwrap(), None).unwrap();
    };
    let plain_copy = || {
        bench::run(
            &mut bench
                .program("sh", &["-c", r#"rm -rf "$1" && cp -R "$0" "$1" && sync -f "$1""#, &source, &text(&copy)]),
        )
    };
    row("install", &install, &["install", "--yes", &source], &plain_copy);
    let hash = || {
        fs::read_dir(folder.join("notes"))
            .unwrap()
            .for_each(|file| _ = Digest::of(fs::read(file.unwrap().path()).unwrap()))
    };
    row("verify", &|_| assert!(host.verify(&host.home().lock_file()).unwrap()[0].1.is_ok()), &["verify"], &hash);
    host.uninstall(&["packed".into()], None).unwrap();
}
