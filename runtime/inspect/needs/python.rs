//! What Python source uses.

use std::collections::HashMap;

use super::{
    MAX_NAME, Need, Uses,
    python_tokens::{
        self, Statement,
        Token::{self, Name, Sign, Text},
    },
    shell,
};
use crate::base::text;

const SOCKET_MAKERS: [&str; 7] =
    ["socket", "create_connection", "HTTPServer", "ThreadingHTTPServer", "TCPServer", "SMTP", "SMTP_SSL"];

#[derive(Debug)]
pub(super) struct Import {
    /// With its dots, leading ones too.
    pub module: String,
    /// What `from` takes from it, which may be modules.
    pub members: Vec<String>,
    /// Whether the code goes on without it.
    pub is_optional: bool,
}

impl Import {
    pub fn required(module: &str) -> Self {
        Self { module: module.into(), members: Vec::new(), is_optional: false }
    }
}

/// A block that the statement is in.
struct Block {
    indent: usize,
    is_optional: bool,
    /// In a `try` and its handlers: where its imports are in `Uses::imports`, until one has given up.
    tried: Option<std::ops::Range<usize>>,
    is_handler: bool,
}

pub(super) fn read(source: &str, uses: &mut Uses) {
    let statements = python_tokens::statements(source);
    read_imports(&statements, uses);
    let starts_programs = uses.imports.iter().any(|import| import.module == "subprocess");
    let mut lists = HashMap::new();
    for Statement { tokens, .. } in &statements {
        match tokens.as_slice() {
            [Name("def" | "class"), ..] => continue,
            [Name(name), Sign('='), list @ ..] if list.first() == Some(&Sign('[')) => _ = lists.insert(*name, list),
            _ => {}
        }
        uses.changes_import_path |= matches!(tokens.as_slice(), [Name("sys"), Sign('.'), Name("path"), ..]);
        for start in 0..tokens.len() {
            read_call(&tokens[start..], starts_programs.then_some(&lists), uses);
        }
    }
}

fn read_imports(statements: &[Statement], uses: &mut Uses) {
    let mut blocks: Vec<Block> = Vec::new();
    for Statement { indent, tokens } in statements {
        let mut closed = None;
        while let Some(block) = blocks.pop_if(|block| block.indent >= *indent) {
            closed = Some(block);
        }
        let (is_optional, count) = (blocks.last().is_some_and(|block| block.is_optional), uses.imports.len());
        let block = |is_optional, tried, is_handler| Block { indent: *indent, is_optional, tried, is_handler };
        match tokens.as_slice() {
            [Name("import" | "from"), ..] => uses.imports.extend(imports(tokens, is_optional)),
            [Name("if"), Name("__name__"), ..] => blocks.push(block(is_optional, None, false)),
            [Name("if" | "elif" | "else"), ..] => blocks.push(block(true, None, false)),
            [Name("try")] => blocks.push(block(true, Some(count..count), false)),
            [Name("except"), ..] => {
                let tried = closed.and_then(|it| if it.is_handler { it.tried } else { Some(it.tried?.start..count) });
                blocks.push(block(true, tried, true));
            }
            _ if gives_up(tokens) => {
                if let Some(handler) = blocks.last_mut().filter(|block| block.is_handler) {
                    let tried = handler.tried.take().unwrap_or_default();
                    uses.imports[tried].iter_mut().for_each(|import| import.is_optional = false);
                }
            }
            _ => {}
        }
    }
}

fn gives_up(tokens: &[Token]) -> bool {
    matches!(tokens, [Name("raise" | "exit"), ..] | [Name("sys"), Sign('.'), Name("exit"), ..])
}

fn imports(tokens: &[Token], is_optional: bool) -> Vec<Import> {
    let mut halves = tokens.splitn(2, |token| *token == Name("import"));
    let (from, names) = (halves.next().unwrap_or_default(), halves.next().unwrap_or_default());
    let names = names.split(|token| *token == Sign(',')).map(dotted);
    match from {
        [] => names.map(|module| Import { module, members: Vec::new(), is_optional }).collect(),
        [_, module @ ..] => vec![Import { module: dotted(module), members: names.collect(), is_optional }],
    }
}

fn dotted(tokens: &[Token]) -> String {
    let piece = |token: &Token<'_>| match *token {
        Name(name) => name.to_owned(),
        Sign('.') => ".".to_owned(),
        _ => String::new(),
    };
    let name: String = tokens.iter().take_while(|token| **token != Name("as")).map(piece).collect();
    text::shorten(&name, MAX_NAME).into()
}

/// `lists` are the lists that have names so far, in a file that imports `subprocess`.
fn read_call(tokens: &[Token], lists: Option<&HashMap<&str, &[Token]>>, uses: &mut Uses) {
    match tokens {
        [Name("os"), Sign('.'), Name("system" | "popen"), Sign('('), Text(line), ..]
        | [Name("subprocess"), Sign('.'), Name(_), Sign('('), Text(line), ..]
        | [Name("create_subprocess_shell" | "create_subprocess_exec"), Sign('('), Text(line), ..] => {
            uses.nested(|uses| shell::read(line, uses));
        }
        [Name(maker), Sign('('), ..] if SOCKET_MAKERS.contains(maker) => _ = uses.needs.insert(Need::Sockets),
        [Name(function), Sign('('), args @ ..] => {
            let Some(lists) = lists.filter(|_| may_start_program(function)) else { return };
            let list = if let [Name(name), ..] = args { lists.get(name).copied().unwrap_or_default() } else { args };
            if let [Sign('['), Text(program), ..] = list
                && program.len() <= MAX_NAME
            {
                shell::read_command(&[program], "", uses);
            }
        }
        _ => {}
    }
}

/// One of `subprocess`, or a script's own wrapper of it.
fn may_start_program(function: &str) -> bool {
    let words = ["run", "call", "check", "output", "Popen", "exec", "execute", "sh", "cmd", "command", "checked", ""];
    function.split('_').all(|word| words.contains(&word))
}
