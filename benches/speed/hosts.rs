//! What hosts use around a call: changes and undo, packages, tenants and the Python API.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Child, Stdio},
};

use serde_json::json;
use skillcell::{Digest, Exec, Policy};

use crate::{
    bench::{Bench, guest, race, report, run},
    cells::call,
    inputs,
    mcp::{self, Client},
    peers,
};

/// With the old content kept, so that the call can be undone.
pub fn changes(bench: &mut Bench) {
    let (content, probe) = (inputs::words(0, 100), guest("probe"));
    for count in [10, 1000] {
        let paths: Vec<_> = (0..count).map(|number| bench.write(&format!("rewritten/{number}"), &content)).collect();
        let host = bench.audited_host().skills(&probe).policy(Policy::default().write("rewritten")).build().unwrap();
        let input = json!({"steps": paths.iter().map(|path| json!(["write", path, content])).collect::<Vec<_>>()});
        let (session, file) = (host.session("bench"), bench.write("steps.json", input.to_string()));
        let rewrite = || {
            let outcome = bench.runtime.block_on(session.call("probe__act", input.clone()));
            assert_eq!(outcome.changes.listed.len() + outcome.changes.more.changed, count);
        };
        let by_command = || {
            let mut command = bench.skillcell(&["call", "probe__act", "-", "--skills", &probe, "--write", "rewritten"]);
            run(command.stdin(fs::File::open(&file).unwrap()).stderr(Stdio::null()));
        };
        let natively = || paths.iter().for_each(|path| fs::write(path, &content).unwrap());
        let mut client = Client::start(&mut bench.skillcell(&["serve", "--skills", &probe, "--write", "rewritten"]));
        let params = mcp::call("probe__act", &input);
        let [library, command, served, native] =
            race([&mut || rewrite(), &mut || by_command(), &mut || client.request("tools/call", &params), &mut || {
                natively()
            }]);
        for (how, ours) in [("library", library), ("command", command), ("MCP", served)] {
            report(&format!("Rewriting {count} files, {how}"), "native writes", [ours, native]);
        }
        let mut in_library = || {
            rewrite();
            assert_eq!(host.undo(None).unwrap().undone.len(), count);
        };
        let mut in_commands = || {
            by_command();
            run(&mut bench.skillcell(&["undo"]));
        };
        let [library, command, native] =
            race([&mut in_library, &mut in_commands, &mut || (0..2).for_each(|_| natively())]);
        for (how, ours) in [("library", library), ("command", command)] {
            report(&format!("The same and its undoing, {how}"), "native writes, twice", [ours, native]);
        }
    }
}

/// A wheel in `index/`, of a package that imports this many modules.
fn wheel(bench: &Bench, modules: usize) -> String {
    let (name, about) = (format!("kit{modules}"), format!("kit{modules}-1.0.dist-info"));
    let function = |number| format!("def f{number}(value):\n    return [value, {:?}]\n", inputs::words(number, 8));
    for number in 0..modules {
        bench.write(&format!("wheel/{name}/m{number}.py"), (0..40).map(function).collect::<String>());
    }
    let imports: String = (0..modules).map(|number| format!("from . import m{number}\n")).collect();
    bench.write(&format!("wheel/{name}/__init__.py"), imports);
    bench.write(&format!("wheel/{about}/METADATA"), format!("Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n"));
    bench.write(&format!("wheel/{about}/WHEEL"), "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
    bench.write(&format!("wheel/{about}/RECORD"), "");
    let file = bench.write(&format!("index/{name}-1.0-py3-none-any.whl"), "");
    let parts = [&name, &about].map(|part| format!("wheel/{part}"));
    run(bench.program("python3", &["-m", "zipfile", "-c", file.to_str().unwrap()]).args(parts));
    name
}

pub fn packages(bench: &mut Bench) {
    run(&mut bench.skillcell(&["setup", "python"]));
    let python = peers::native_python();
    for modules in [3, 300] {
        let (name, policy) = (wheel(bench, modules), bench.write("packages.yaml", ""));
        bench.write("importer/main.py", format!("import {name}"));
        let skill = bench.write("importer/SKILL.md", "---\nname: importer\ndescription: Imports.\n---\n");
        let flags = ["--skills", "importer", "--policy", "packages.yaml"];
        let mut pin = bench.skillcell(&["allow", "importer", "--package", &name]);
        let mut pip = bench.program(&python, &["-m", "pip", "install", "-q", "--upgrade", "--target", "site", &name]);
        for command in [pin.args(flags), &mut pip] {
            command.env("PIP_NO_INDEX", "1").env("PIP_FIND_LINKS", bench.project().join("index")).stderr(Stdio::null());
        }
        report(
            &format!("Pinning a package of {modules} modules"),
            "pip",
            race([&mut || run(&mut pin), &mut || run(&mut pip)]),
        );
        let session = bench.audited_host().skills(skill).policy_file(policy).build().unwrap().session("bench");
        let mut in_host =
            || assert_eq!(bench.runtime.block_on(session.exec(Exec::file("importer", "main.py"))).exit_code, 0);
        let (mut whole, mut native) =
            (bench.skillcell(&["exec", "importer", "main.py"]), bench.program(&python, &["importer/main.py"]));
        whole.args(flags);
        native.env("PYTHONPATH", "site");
        let mut client = Client::start(bench.skillcell(&["serve"]).args(flags));
        let params = mcp::call("exec", &json!({"skill": "importer", "file": "main.py"}));
        let [library, command, served, native] =
            race([&mut in_host, &mut || run(&mut whole), &mut || client.request("tools/call", &params), &mut || {
                run(&mut native)
            }]);
        for (how, ours) in [("library", library), ("command", command), ("MCP", served)] {
            report(&format!("A script that imports it, {how}"), "python3", [ours, native]);
        }
    }
}

struct HttpServer {
    process: Child,
    address: String,
}

impl HttpServer {
    fn start(bench: &Bench, flags: &[&str]) -> Self {
        let mut command = bench.skillcell(&["serve", "--http", "0", "--stateless", "--skills", &guest("")]);
        let mut process = command.args(flags).env("SKILLCELL_TOKEN", token(0)).stderr(Stdio::piped()).spawn().unwrap();
        let mut said = BufReader::new(process.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
        let address = said.find_map(|line| Some(line.strip_prefix("serving: http://")?.replace("/mcp", ""))).unwrap();
        Self { process, address }
    }

    /// It gives a connection on which the call has been sent.
    fn send(&self, connection: Option<BufReader<TcpStream>>, tenant: usize, params: &str) -> BufReader<TcpStream> {
        let mut connection = connection.unwrap_or_else(|| BufReader::new(TcpStream::connect(&self.address).unwrap()));
        let body = format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{params}}}"#);
        let kinds = "content-type: application/json\r\naccept: application/json, text/event-stream";
        let head =
            format!("POST /mcp HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {}\r\n{kinds}", token(tenant));
        connection
            .get_mut()
            .write_all(format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes())
            .unwrap();
        connection
    }

    fn caller(&self, params: &str) -> impl FnMut() {
        let mut kept = None;
        move || {
            let mut connection = self.send(kept.take(), 0, params);
            let head: Vec<_> =
                (&mut connection).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            let mut body =
                vec![0; head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok()).unwrap()];
            connection.read_exact(&mut body).unwrap();
            assert!(String::from_utf8_lossy(&body).contains(r#""isError":false"#), "{head:?}");
            kept = Some(connection);
        }
    }
}

impl Drop for HttpServer {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

fn token(tenant: usize) -> String {
    format!("the-token-of-tenant-{tenant}")
}

pub fn tenants(bench: &mut Bench) {
    let hello = json!({"message": "hello"});
    let host = bench.audited_host().skills(guest("echo")).build().unwrap();
    let once = |session| drop(bench.runtime.block_on(call(&session, "echo__echo", hello.clone())));
    let times = race([&mut || once(host.session("new").tenant("acme")), &mut || once(host.session("new"))]);
    report("A tenant's new session and its call, library", "no tenant", times);
    let (plain, params) = (HttpServer::start(bench, &[]), mcp::call("echo__echo", &hello));
    for count in [10, 10_000] {
        let entry = |number| json!({"name": format!("t{number}"), "token_sha256": Digest::of(token(number)).hex(), "within": "."});
        bench.write("tenants.yaml", format!("{:#}", json!({"tenants": (0..count).map(entry).collect::<Vec<_>>()})));
        let server = HttpServer::start(bench, &["--tenants", "tenants.yaml"]);
        let times = race([&mut server.caller(&params), &mut plain.caller(&params)]);
        report(&format!("A call over HTTP, one of {count} tenants"), "one token", times);
        let spin = mcp::call("probe__act", &json!({"steps": [["spin", u64::MAX]]}));
        let _busy: Vec<_> = (0..200).map(|_| server.send(None, 1, &spin)).collect();
        std::thread::sleep(std::time::Duration::from_secs(2));
        report(
            "The same, while another sends 200 calls that spin",
            "before",
            [race([&mut server.caller(&params)])[0], times[0]],
        );
    }
}

pub fn python_api(bench: &mut Bench) {
    let top = env!("CARGO_MANIFEST_DIR");
    let mut command = bench.program("python3", &["benches/speed/python_api.py"]);
    command.env("PYTHONPATH", "python").env("SKILLCELL_BIN", bench.binary());
    run(command.current_dir(top).stdout(Stdio::inherit()));
}
