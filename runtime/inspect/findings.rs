//! Signs of what a sandbox cannot stop: text that works on the model or on the agent's own shell.

use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use crate::{Snapshot, base::text};

/// Of one kind in one file.
const MAX_FINDINGS: usize = 5;

/// A place in a bundle that a reviewer should read.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// `invisible`, `hidden-comment`, `download-and-run`, `encoded-blob`, `hooks` or `bare-bash`.
    pub code: &'static str,
    pub file: String,
    pub line: usize,
    pub message: String,
}

static DOWNLOAD_AND_RUN: LazyLock<Regex> = LazyLock::new(|| {
    let fetch = r"\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)\b";
    let shell = r"(?:(?:ba|z|da)?sh|iex|invoke-expression)\b";
    let bare_interpreter = r"(?:python3?|node|perl|ruby)(?: -)?[ `]*$";
    let run = format!(r"\|\s*(?:sudo\s+(?:-\w+\s+)*)?(?:{shell}|{bare_interpreter})");
    let substituted = format!(r#"\b(?:{shell}|eval|source)\s+(?:-\w+\s+)*["']?[<$]?\(\s*{fetch}[^\n]*"#);
    Regex::new(&format!(r"(?imR)(?:{fetch}|base64\s+(?:-d|--decode))[^\n]*{run}|{substituted}"))
        .expect("a fixed pattern")
});

static BLOB: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[A-Za-z0-9+/]{300,}|(?:[A-Za-z0-9+/]{60,}\r?\n){5,}|(?:\\x[0-9a-fA-F]{2}){60,}")
        .expect("a fixed pattern")
});

/// The commands that some client would run on loading this text as a skill.
///
/// OpenCode runs `` !`command` `` wherever it stands, after it has filled the placeholders, so one that is left empty
/// hides nothing. Claude Code also runs a block that opens with `` ```! ``.
pub(crate) fn inline_commands(text: &str) -> regex::Matches<'static, '_> {
    static INLINE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"!(?:\$[\w-]+)*`[^`]+`|```![\s\S]*?```").expect("a fixed pattern"));
    INLINE.find_iter(text)
}

/// Clients take skills from any depth, and slash commands from a folder of them.
fn is_loaded_as_template(path: &str) -> bool {
    let path = format!("/{}", path.to_ascii_lowercase());
    path.ends_with("/skill.md")
        || (path.ends_with(".md") && (path.contains("/commands/") || path.contains("/command/")))
}

pub(super) fn find(skill: &Snapshot) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (path, file) in skill.files() {
        // Lossily, so that one bad byte does not hide a file from review.
        let (text, ..) = encoding_rs::UTF_8.decode(file.bytes());
        let prose = path.ends_with(".md") || **path == *skill.skill_file_name();
        if text.contains('\0') && !prose {
            continue;
        }
        let mut add = |code, found: &mut dyn Iterator<Item = (usize, String)>| {
            let located = found.take(MAX_FINDINGS).map(|(at, message)| Finding {
                code,
                file: path.to_string(),
                line: text::line_at(&text, at),
                message,
            });
            findings.extend(located);
        };
        let quote = |found: &str| text::one_line(&text::shorten(found, 120));
        let mut line_end = 0;
        let mut first_on_line = |(at, _): &(usize, char)| {
            *at >= line_end && {
                line_end = text[*at..].find('\n').map_or(text.len(), |end| at + end);
                true
            }
        };
        add(
            "invisible",
            &mut text::hidden(&text)
                .filter(&mut first_on_line)
                .map(|(at, c)| (at, format!("the invisible character U+{:04X}", c as u32))),
        );
        add(
            "download-and-run",
            &mut DOWNLOAD_AND_RUN.find_iter(&text).map(|found| {
                (found.start(), format!("fetches or decodes code and runs it: {}", quote(found.as_str())))
            }),
        );
        let varied = |found: &regex::Match<'_>| found.as_str().bytes().any(|byte| byte.is_ascii_digit());
        add(
            "encoded-blob",
            &mut BLOB
                .find_iter(&text)
                .filter(varied)
                .map(|found| (found.start(), format!("{} characters of encoded data", found.len()))),
        );
        if prose {
            add(
                "hidden-comment",
                &mut comments(&text)
                    .map(|(at, words)| (at, format!("text that rendered Markdown hides: {}", quote(words)))),
            );
        }
        if is_loaded_as_template(path) {
            let inline = |found: regex::Match<'_>| {
                let command = quote(found.as_str());
                (found.start(), format!("some hosts run this at activation, outside any sandbox: {command}"))
            };
            add("hooks", &mut inline_commands(&text).map(inline));
        }
        if **path == *skill.skill_file_name() {
            let key = |key: &str| text.find(&format!("\n{key}")).map_or(0, |at| at + 1);
            let hooks = skill
                .metadata()
                .has_hooks
                .then(|| (key("hooks"), "`hooks` run commands in hosts that obey them, outside any sandbox".into()));
            add("hooks", &mut hooks.into_iter());
            let any_command = |entry: &&crate::ToolGlob| {
                entry.matches("Bash") || ["Bash(*)", "Bash(*:*)", "Bash(:*)"].contains(&entry.as_str())
            };
            let bare = skill.metadata().allowed_tools.iter().flatten().find(any_command);
            add(
                "bare-bash",
                &mut bare
                    .map(|entry| {
                        (
                            key("allowed-tools"),
                            format!("`{entry}` in `allowed-tools` asks for any shell command, unprompted"),
                        )
                    })
                    .into_iter(),
            );
        }
    }
    findings
}

/// The HTML comments of three words or more, outside code.
fn comments(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let (mut at, mut fence, mut comment_end) = (0, "", 0);
    text.split_inclusive('\n').filter_map(move |line| {
        let start = at;
        at += line.len();
        let bare = line.trim_start_matches(' ');
        let marks = ['`', '~']
            .map(|mark| &bare[..bare.len() - bare.trim_start_matches(mark).len()])
            .into_iter()
            .find(|marks| marks.len() >= 3);
        // A fence is closed only by a line of its own marks, at least as many.
        match marks.filter(|_| start >= comment_end).map(|marks| (marks, &bare[marks.len()..])) {
            Some((marks, rest)) if fence.is_empty() && line.len() - bare.len() < 4 && !rest.contains('`') => {
                fence = marks
            }
            Some((marks, rest)) if marks.starts_with(fence) && rest.trim().is_empty() => fence = "",
            _ => {}
        }
        let fenced = !fence.is_empty();
        let mut from = comment_end.saturating_sub(start);
        loop {
            let open = from + line.get(from..).filter(|_| !fenced)?.find("<!--")?;
            let in_code = line[from..open].matches('`').count() % 2 == 1 && line[open..].contains('`');
            let rest = &text[start + open + 4..];
            let inside = if in_code { rest.split('`').next() } else { rest.split("-->").next() }.unwrap_or(rest);
            comment_end = start + open + 4 + inside.len() + usize::from(in_code);
            if !in_code && (inside.split_whitespace().nth(2).is_some() || !inside.is_ascii()) {
                return Some((start + open, inside));
            }
            from = comment_end - start;
        }
    })
}
