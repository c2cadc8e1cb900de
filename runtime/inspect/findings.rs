//! Signs of what a sandbox cannot stop: text that works on the model or on the agent's own shell.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;
use serde::Serialize;

use crate::{Digest, Metadata, SkillFile, Snapshot, base::text};

/// Of one kind in one file.
const MAX_FINDINGS: usize = 5;

/// A place in a bundle that a reviewer should read.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// One of [`Self::KINDS`].
    pub code: &'static str,
    pub file: String,
    pub line: usize,
    pub message: String,
    /// Of the skill's name, the file, the code and the text that was found. It stays the same when the text moves.
    pub fingerprint: Digest,
}

impl Finding {
    /// Each code, with what it is for.
    pub const KINDS: [(&str, &str); 6] = [
        ("invisible", "Characters that a model reads and a reviewer does not see"),
        ("hidden-comment", "Text that rendered Markdown hides"),
        ("download-and-run", "A command that fetches or decodes code and runs it"),
        ("encoded-blob", "A long run of encoded data"),
        ("hooks", "A command that some hosts run outside any sandbox"),
        ("bare-bash", "A request to run any shell command unprompted"),
    ];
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

/// Clients take skills from any depth, and slash commands from a folder of them. `path` is in lower case, after a `/`.
fn is_loaded_as_template(path: &str) -> bool {
    path.ends_with("/skill.md")
        || (path.ends_with(".md") && (path.contains("/commands/") || path.contains("/command/")))
}

/// One match in a file.
struct Sign<'a> {
    at: usize,
    message: String,
    /// All the text that a reviewer's acceptance is of.
    evidence: &'a str,
}

pub(super) fn find(skill: &Snapshot) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (path, file) in skill.files() {
        // Lossily, so that one bad byte does not hide a file from review.
        let (text, ..) = encoding_rs::UTF_8.decode(file.bytes());
        let lowercase = format!("/{}", path.to_ascii_lowercase());
        let prose = lowercase.ends_with(".md");
        let mut add = |code, signs: &mut dyn Iterator<Item = Sign<'_>>| {
            findings.extend(listed(skill, (path, &text), code, signs));
        };
        if text.contains('\0') && !prose {
            // A shell runs it all the same, if its first line is text.
            if !text.lines().next().unwrap_or_default().contains('\0') {
                add("download-and-run", &mut downloads(&text));
            }
            continue;
        }
        add("invisible", &mut invisible(&text));
        add("download-and-run", &mut downloads(&text));
        add("encoded-blob", &mut blobs(&text));
        if prose {
            let hidden = |(at, evidence)| quoting(at, "text that rendered Markdown hides", evidence);
            add("hidden-comment", &mut comments(&text).map(hidden));
        }
        if is_loaded_as_template(&lowercase) {
            let what = "some hosts run this at activation, outside any sandbox";
            add("hooks", &mut inline_commands(&text).map(|found| quoting(found.start(), what, found.as_str())));
        }
        if lowercase.ends_with("/skill.md") {
            let read = SkillFile::parse(file.bytes()).ok().map(|read| read.metadata);
            add("hooks", &mut hooks(read.as_ref(), &text).into_iter());
            add("bare-bash", &mut bare_bash(read.as_ref(), &text).into_iter());
        }
    }
    findings
}

/// The last that is listed stands for those that are not, so that no sign can hide behind accepted ones.
fn listed(
    skill: &Snapshot,
    (file, text): (&str, &str),
    code: &'static str,
    signs: &mut dyn Iterator<Item = Sign<'_>>,
) -> Vec<Finding> {
    let mut findings: Vec<Finding> = Vec::new();
    while let Some(Sign { at, mut message, evidence }) = signs.next() {
        let mut evidence = evidence.to_owned();
        if findings.len() + 1 == MAX_FINDINGS {
            let more = (&mut *signs).map(|sign| evidence.push_str(sign.evidence)).count();
            message.extend((more > 0).then(|| format!(" (and {more} more in this file)")));
        }
        let mut fingerprint =
            Digest::of(format!("{:?}", (&**skill.name(), file, code, evidence.replace("\r\n", "\n"))));
        while findings.iter().any(|earlier| earlier.fingerprint == fingerprint) {
            fingerprint = Digest::of(fingerprint.hex());
        }
        findings.push(Finding { code, file: file.into(), line: text::line_at(text, at), message, fingerprint });
    }
    findings
}

fn quoting<'a>(at: usize, what: &str, evidence: &'a str) -> Sign<'a> {
    Sign { at, message: format!("{what}: {}", text::one_line(&text::shorten(evidence, 120))), evidence }
}

/// The whole lines that a range lies in.
fn lines_around(text: &str, range: Range<usize>) -> Range<usize> {
    let start = text[..range.start].rfind(['\r', '\n']).map_or(0, |end| end + 1);
    start..text[range.end..].find(['\r', '\n']).map_or(text.len(), |end| range.end + end)
}

/// The first on each line.
fn invisible(text: &str) -> impl Iterator<Item = Sign<'_>> {
    let mut line_end = 0;
    text::hidden(text).filter_map(move |(at, c)| {
        let line = (at >= line_end).then(|| lines_around(text, at..at + c.len_utf8()))?;
        line_end = line.end;
        Some(Sign { at, message: format!("the invisible character U+{:04X}", c as u32), evidence: &text[line] })
    })
}

fn downloads(text: &str) -> impl Iterator<Item = Sign<'_>> {
    DOWNLOAD_AND_RUN.find_iter(text).map(|found| Sign {
        evidence: &text[lines_around(text, found.range())],
        ..quoting(found.start(), "fetches or decodes code and runs it", found.as_str())
    })
}

fn blobs(text: &str) -> impl Iterator<Item = Sign<'_>> {
    let is_varied = |found: &regex::Match<'_>| found.as_str().bytes().any(|byte| byte.is_ascii_digit());
    BLOB.find_iter(text).filter(is_varied).map(|found| Sign {
        at: found.start(),
        message: format!("{} characters of encoded data", found.len()),
        evidence: found.as_str(),
    })
}

fn place_of_key(text: &str, key: &str) -> usize {
    text.find(&format!("\n{key}")).map_or(0, |at| at + 1)
}

/// YAML has many ways to spell a hook, so it is accepted with the whole file. Another host may read a file that we cannot.
fn hooks<'a>(read: Option<&Metadata>, text: &'a str) -> Option<Sign<'a>> {
    let message = "`hooks` run commands in hosts that obey them, outside any sandbox".into();
    let has_hooks = read.map_or_else(|| text.contains("hooks"), |skill| skill.has_hooks);
    has_hooks.then(|| Sign { at: place_of_key(text, "hooks"), message, evidence: text })
}

fn bare_bash<'a>(read: Option<&'a Metadata>, text: &'a str) -> Option<Sign<'a>> {
    let any_command = |entry: &&crate::ToolGlob| {
        entry.matches("Bash") || ["Bash(*)", "Bash(*:*)", "Bash(:*)"].contains(&entry.as_str())
    };
    let entry = match read {
        Some(skill) => skill.allowed_tools.iter().flatten().find(any_command)?.as_str(),
        None => (text.contains("allowed-tools") && text.contains("Bash")).then_some("Bash")?,
    };
    let message = format!("`{entry}` in `allowed-tools` asks for any shell command, unprompted");
    Some(Sign { at: place_of_key(text, "allowed-tools"), message, evidence: entry })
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
