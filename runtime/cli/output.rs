//! Data goes to standard output and the rest to standard error. Nothing reaches a terminal unescaped.

use std::io::{self, IsTerminal, Write};

use serde::Serialize;

use crate::{
    Cause, Changes, Denial, Error, ErrorKind, Result,
    base::text,
    cli::{progress, terminal},
};

const MAX_CHANGES: usize = 20;

/// A result. Piped, it is untouched.
pub(super) fn data(text: &str) -> Result<u8> {
    if io::stdout().is_terminal() { report(text) } else { write(text) }
}

/// Our own text with others' quoted in it.
pub(super) fn report(text: &str) -> Result<u8> {
    write(&text::visible(text))
}

/// Indented on a terminal, and one line otherwise.
pub(super) fn json(value: &impl Serialize) -> Result<u8> {
    let json =
        if io::stdout().is_terminal() { serde_json::to_string_pretty(value) } else { serde_json::to_string(value) };
    data(&(json.map_err(|error| Error::failed(Cause::Output, error.to_string()))? + "\n"))
}

/// The value if `--json` was given, and otherwise the text.
pub(super) fn either(as_json: bool, value: &impl Serialize, text: impl FnOnce() -> String) -> Result<u8> {
    if as_json { json(value) } else { report(&text()) }
}

/// A line for each phrase, below a heading.
pub(super) fn indented(phrases: &[String]) -> String {
    phrases.iter().map(|phrase| format!("  {phrase}\n")).collect()
}

fn write(text: &str) -> Result<u8> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::unwritable("standard output".as_ref(), error))
        }
        _ => Ok(0),
    }
}

/// `label: message` on standard error. Further lines are indented, so that none can pass for one of ours.
pub(super) fn note(label: &str, message: &str) {
    let colour = match label {
        "error" | "denied" => "1;31",
        "warning" | "skipped" => "1;33",
        _ => "1;36",
    };
    let coloured = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let label = if coloured { format!("\x1b[{colour}m{label}:\x1b[0m") } else { format!("{label}:") };
    let line = format!("{label} {}\n", text::visible(message).replace('\n', "\n    "));
    let _ = progress::above(|| io::stderr().write_all(line.as_bytes()));
}

/// A stage of a long job: on the spinner, or as a line where there is no terminal.
pub(super) fn stage(message: &str) {
    if !progress::say(message) {
        note("stage", message);
    }
}

/// Print an error, and give its exit code.
pub(super) fn error(error: &Error) -> u8 {
    note("error", &error.message);
    error.hint.iter().for_each(|hint| note("hint", hint));
    exit_code(error)
}

pub(super) fn exit_code(error: &Error) -> u8 {
    match error.kind {
        ErrorKind::Failed => 1,
        ErrorKind::Invalid => 2,
        ErrorKind::Denied => 3,
        ErrorKind::Limit => 4,
    }
}

/// All but the one that the error repeats.
pub(super) fn denials(denials: &[Denial], error: Option<&Error>) {
    for denial in denials.iter().filter(|denial| !denial.is_repeated_by(error)) {
        note(
            "denied",
            &if denial.count > 1 {
                format!("{} ({} times)", denial.message, denial.count)
            } else {
                denial.message.clone()
            },
        );
        note("hint", &denial.hint);
    }
}

/// What a call did to files, and how to take that back.
pub(super) fn changes(changes: &Changes) {
    for line in changes.lines(MAX_CHANGES) {
        note("changed", &text::one_line(&line));
    }
    if let Some(id) = &changes.id {
        note(
            "hint",
            &format!("`skillcell changes {id}` shows the difference, and `skillcell undo {id}` takes it back"),
        );
    }
}

/// A line typed at the terminal.
pub(super) fn ask(question: &str) -> Result<String> {
    let mut answer = String::new();
    let asked = write!(io::stderr(), "{} ", text::visible(question)).and_then(|()| io::stdin().read_line(&mut answer));
    asked.map(|_| answer.trim().into()).map_err(|error| Error::unreadable("the terminal".as_ref(), error))
}

pub(super) fn confirm(question: &str) -> Result<bool> {
    Ok(matches!(&*ask(&format!("{question} [y/N]"))?.to_lowercase(), "y" | "yes"))
}

/// A guest's stream on its way to one of ours.
pub(super) fn guarded(stream: impl Write + IsTerminal + Send + 'static) -> Box<dyn Write + Send> {
    if stream.is_terminal() {
        Box::new(Escaping(stream, encoding_rs::UTF_8.new_decoder_without_bom_handling()))
    } else {
        Box::new(stream)
    }
}

/// The decoder holds on to a character that is split between two writes.
struct Escaping<W>(W, encoding_rs::Decoder);

impl<W: Write> Write for Escaping<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut decoded = String::with_capacity(3 * bytes.len() + 8);
        let (_, read, _) = self.1.decode_to_string(bytes, &mut decoded, false);
        let _between_questions = terminal::TERMINAL.lock();
        self.0.write_all(text::visible(&decoded).as_bytes()).map(|()| read)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

pub(super) fn start_logging(verbose: bool) {
    use tracing_subscriber::{
        Layer,
        filter::{LevelFilter, Targets},
        layer::SubscriberExt,
    };
    // The libraries' own events may quote requests whole.
    let ours = Targets::new().with_target("skillcell", if verbose { LevelFilter::DEBUG } else { LevelFilter::WARN });
    let lines =
        tracing_subscriber::fmt::layer().without_time().with_target(false).with_writer(|| guarded(io::stderr()));
    let _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(lines.with_filter(ours)));
}
