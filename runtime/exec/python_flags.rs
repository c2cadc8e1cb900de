//! The command lines of `python3` and `uv run`.

use crate::{
    exec::runnable::{Kind, Runnable},
    sandbox::python::PythonMain,
};

const SAY_VERSION: &str = "import platform; print('Python', platform.python_version())";
/// A cell writes no bytecode beside a script, and has no packages of the user's.
const TRUE_ALREADY: &str = "Bs";

/// The error says what is not supported.
pub(super) fn parse(name: &str, args: &[String]) -> Result<Runnable, String> {
    let words: Vec<_> = args.iter().map(String::as_str).collect();
    if name == "uv" { uv(&words) } else { python(&words) }
}

fn python(mut words: &[&str]) -> Result<Runnable, String> {
    let mut unbuffered = false;
    let (main, args) = loop {
        match words {
            [] => break (PythonMain::StandardInput, words),
            ["-", args @ ..] => break (PythonMain::StandardInput, args),
            ["-c", code, args @ ..] => break (PythonMain::Code(code.to_string()), args),
            ["-m", module, args @ ..] => break (PythonMain::Module(module.to_string()), args),
            ["-V" | "--version", ..] => break (PythonMain::Code(SAY_VERSION.into()), &[][..]),
            ["-X", "utf8", rest @ ..] => words = rest,
            [file, args @ ..] if !file.starts_with('-') => break (PythonMain::File(file.to_string()), args),
            [flag, args @ ..] if flag.len() > 2 && flag.starts_with("-m") => {
                break (PythonMain::Module(flag[2..].into()), args);
            }
            [flags, rest @ ..] if flags[1..].chars().all(|flag| flag == 'u' || TRUE_ALREADY.contains(flag)) => {
                unbuffered |= flags.contains('u');
                words = rest;
            }
            [flag, ..] => return Err(format!("the sandbox's Python does not have the option `{flag}`")),
        }
    };
    Ok(Runnable { kind: Kind::Python { main, unbuffered }, args: args.iter().map(|arg| arg.to_string()).collect() })
}

/// Nothing is installed, so a package that is missing fails where it is imported.
fn uv(words: &[&str]) -> Result<Runnable, String> {
    let mut words = words.strip_prefix(&["run"]).ok_or("the sandbox has only `uv run SCRIPT`")?;
    loop {
        match words {
            ["-q" | "--quiet" | "--no-project" | "--isolated" | "--offline", rest @ ..] => words = rest,
            ["--with", package, rest @ ..] if !package.contains(['<', '=', '>', '~', '@']) => words = rest,
            ["python" | "python3", rest @ ..] => return python(rest),
            ["-s" | "--script", rest @ ..] if rest.first().is_some_and(|file| !file.starts_with('-')) => {
                return python(rest);
            }
            [first, ..] if first.ends_with(".py") || ["-", "-m"].contains(first) => return python(words),
            _ => {
                return Err(format!(
                    "the sandbox has only `uv run SCRIPT`, and not `{}`",
                    words.first().unwrap_or(&"")
                ));
            }
        }
    }
}

#[test]
fn flags_are_followed_or_refused() {
    let of = |line: &str| {
        let words: Vec<_> = line.split(' ').map(String::from).collect();
        parse(&words[0], &words[1..])
    };
    let file = Ok(Runnable::python(PythonMain::File("a.py".into()), vec!["-c".into()]));
    assert_eq!(of("python3 -B a.py -c"), file);
    assert_eq!(of("uv run -q --with requests a.py -c"), file);
    assert_eq!(of("python -mjson.tool"), Ok(Runnable::python(PythonMain::Module("json.tool".into()), vec![])));
    assert!(matches!(of("python3 -u -").unwrap().kind, Kind::Python { unbuffered: true, .. }));
    for refused in ["python3 -O a.py", "python3 -c", "uv pip install x", "uv run pytest", "uv run --with x==1 a.py"] {
        assert!(of(refused).is_err(), "{refused}");
    }
}
