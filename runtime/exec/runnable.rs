//! What a program's name or first line comes to, before any engine is loaded.

use crate::{
    exec::python_flags,
    sandbox::python::PythonMain,
    terms::programs::{self, Provider},
};

#[derive(Debug, PartialEq)]
pub(super) struct Runnable {
    pub kind: Kind,
    pub args: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Kind {
    /// `bash`, or a program that comes with it.
    Shell {
        provider: Provider,
        name: String,
    },
    Python {
        main: PythonMain,
        unbuffered: bool,
    },
    /// By its path in the bundle.
    Component(String),
    /// One that only a native cell has, by its name or path.
    Machine(String),
    /// A program that we have, with arguments that we do not. It says this and fails.
    Unsupported(String),
}

impl Runnable {
    /// None if a cell has no program of this name.
    pub fn built_in(name: &str, args: Vec<String>) -> Option<Self> {
        Some(match programs::provider(name)? {
            Provider::Python => python_flags::parse(name, &args)
                .unwrap_or_else(|why| Self { kind: Kind::Unsupported(format!("{name}: {why}\n")), args }),
            provider => Self { kind: Kind::Shell { provider, name: name.into() }, args },
        })
    }

    /// As `script`, with the machine's interpreter if a cell has none of its own.
    pub fn any_script(path: &str, head: &[u8], args: &[String]) -> Self {
        Self::script(path, head, args).unwrap_or_else(|program| {
            let flags = interpreter(head).unwrap_or_default().into_iter().skip(1);
            let program = programs::name_in_system_folder(&program).unwrap_or(&program).into();
            Self { kind: Kind::Machine(program), args: flags.chain([path.into()]).chain(args.to_vec()).collect() }
        })
    }

    /// The same as the words of a command. None for a component.
    pub fn words(&self) -> Option<Vec<String>> {
        let first: Vec<&str> = match &self.kind {
            // A WebAssembly cell's `sh` is bash, and so is the one that most authors tried.
            Kind::Shell { name, .. } => vec![if name == "sh" { "bash" } else { name }],
            Kind::Machine(program) => vec![program],
            Kind::Python { main, unbuffered } => {
                let main = match main {
                    PythonMain::File(path) => vec![path.as_str()],
                    PythonMain::Module(name) => vec!["-m", name],
                    PythonMain::Code(source) => vec!["-c", source],
                    PythonMain::StandardInput => vec!["-"],
                };
                ["python3"].into_iter().chain(unbuffered.then_some("-u")).chain(main).collect()
            }
            Kind::Component(_) | Kind::Unsupported(_) => return None,
        };
        Some(first.into_iter().map(String::from).chain(self.args.iter().cloned()).collect())
    }

    /// The same as a command line.
    pub fn line(&self) -> String {
        match self.words().as_deref() {
            Some([bash, flag, _, line, ..]) if bash == "bash" && flag == "-c" => line.clone(),
            words => crate::base::text::shell_line(words.unwrap_or_default()),
        }
    }

    pub fn python(main: PythonMain, args: Vec<String>) -> Self {
        Self { kind: Kind::Python { main, unbuffered: false }, args }
    }

    /// A script that starts with `head`. With no `#!` it is the shell's. The error is an interpreter that a cell lacks.
    pub fn script(path: &str, head: &[u8], args: &[String]) -> Result<Self, String> {
        let mut words = interpreter(head).unwrap_or_else(|| vec!["bash".into()]);
        let name = words.remove(0);
        words.push(path.into());
        words.extend_from_slice(args);
        Self::built_in(programs::name_in_system_folder(&name).unwrap_or(&name), words).ok_or(name)
    }
}

/// The program that a `#!` line names, and its arguments. Where that is a plain call of `env`, it is left out.
fn interpreter(head: &[u8]) -> Option<Vec<String>> {
    let line = String::from_utf8_lossy(head.strip_prefix(b"#!")?.split(|byte| *byte == b'\n').next()?);
    let words: Vec<_> = line.split_whitespace().collect();
    let words = match words.as_slice() {
        [env, "-S", program, ..] if env.ends_with("/env") && !program.contains('=') => &words[2..],
        [env, program, ..] if env.ends_with("/env") && !program.starts_with('-') => &words[1..],
        [] => return None,
        all => all,
    };
    Some(words.iter().map(|word| word.to_string()).collect())
}

#[test]
fn a_first_line_names_the_interpreter() {
    let of = |head: &str| Runnable::script("x", head.as_bytes(), &["1".into()]);
    let bash =
        |args: &[&str]| Ok(Runnable::built_in("bash", args.iter().map(|arg| arg.to_string()).collect()).unwrap());
    assert_eq!(of("echo"), bash(&["x", "1"]));
    assert_eq!(of("#! /bin/bash -e\necho"), bash(&["-e", "x", "1"]));
    let python = Ok(Runnable::python(PythonMain::File("x".into()), vec!["1".into()]));
    assert_eq!(of("#!/usr/bin/env python3\r\n"), python);
    assert_eq!(of("#!/usr/bin/env -S uv run --script\n"), python);
    assert_eq!(of("#!/usr/bin/env node\n"), Err("node".into()));
    assert_eq!(of("#!/opt/python3\n"), Err("/opt/python3".into()));
}
