//! Redirections: opened from left to right before a command, and undone after it.

use std::{io, slice};

use system::{Channel, Opening, text};

use super::Running;
use crate::{
    Result, StreamData,
    interpreter::{ExecResult, Interpreter},
    parser::{CompoundCommand, Redirect, RedirectKind, SimpleCommand, Word},
};

/// For `{name}>file`.
const FIRST_NAMED: i32 = 10;

/// What the redirected descriptors were before.
#[derive(Default)]
pub(super) struct Replaced(Vec<(i32, Option<Channel>)>);

/// A failure is the result of the command, which does not run.
type Opened<T> = std::result::Result<T, ExecResult>;

impl Interpreter {
    pub(in crate::interpreter) fn execute_dispatched_command<'a>(
        &'a mut self,
        name: &'a str,
        args: Vec<String>,
        command: &'a SimpleCommand,
        _: Option<StreamData>,
    ) -> Running<'a, ExecResult> {
        Box::pin(async move {
            let replaced = match self.redirect(&command.redirects).await? {
                Ok(replaced) => replaced,
                Err(failure) => return Ok(failure),
            };
            let is_for_good = name == "exec" && args.is_empty();
            let without_redirects = SimpleCommand {
                name: Word::literal(name),
                args: Vec::new(),
                redirects: Vec::new(),
                assignments: Vec::new(),
                span: command.span,
            };
            let result = self.execute_dispatched_command_inner(name, args, &without_redirects, None).await;
            self.finish(result, if is_for_good { Replaced::default() } else { replaced }).await
        })
    }

    pub(in crate::interpreter) fn execute_compound_with_redirects<'a>(
        &'a mut self,
        compound: &'a CompoundCommand,
        redirects: &'a [Redirect],
    ) -> Running<'a, ExecResult> {
        Box::pin(async move {
            let replaced = match self.redirect(redirects).await? {
                Ok(replaced) => replaced,
                Err(failure) => return Ok(failure),
            };
            let result = self.execute_compound(compound).await;
            self.finish(result, replaced).await
        })
    }

    /// For a command with no words, such as `> file`, or with an empty name.
    pub(in crate::interpreter) fn null_command_outcome<'a>(
        &'a mut self,
        own_error: Option<ExecResult>,
        exit_code: i32,
        redirects: &'a [Redirect],
    ) -> Running<'a, ExecResult> {
        Box::pin(async move {
            let result = match self.redirect(redirects).await? {
                Ok(replaced) => {
                    self.finish(Ok(own_error.unwrap_or(ExecResult::with_code("", exit_code))), replaced).await?
                }
                Err(failure) => failure,
            };
            self.last_exit_code = result.exit_code;
            Ok(result)
        })
    }

    async fn finish(&mut self, mut result: Result<ExecResult>, replaced: Replaced) -> Result<ExecResult> {
        if let Ok(result) = &mut result {
            self.send_output(result).await;
        }
        self.put_back(replaced);
        result
    }

    pub(super) fn put_back(&mut self, replaced: Replaced) {
        for (number, channel) in replaced.0.into_iter().rev() {
            self.descriptors.replace(number, channel);
        }
    }

    pub(super) async fn redirect(&mut self, redirects: &[Redirect]) -> Result<Opened<Replaced>> {
        self.send_queued().await;
        let mut replaced = Replaced::default();
        for redirect in redirects {
            match Box::pin(self.apply(redirect, &mut replaced)).await {
                Ok(Ok(())) => {}
                Ok(Err(failure)) => return self.finish(Ok(failure), replaced).await.map(Err),
                Err(error) => return self.finish(Err(error), replaced).await.map(Err),
            }
        }
        Ok(Ok(replaced))
    }

    async fn apply(&mut self, redirect: &Redirect, replaced: &mut Replaced) -> Result<Opened<()>> {
        let target = match self.expand_target(redirect).await? {
            Ok(target) => target,
            Err(failure) => return Ok(Err(failure)),
        };
        let changes = match self.changes(redirect, &target) {
            Ok(changes) => changes,
            Err(why) => return Ok(Err(ExecResult::err(self.diag(format!("{target}: {why}\n")), 1))),
        };
        for (number, channel) in changes {
            let before = self.descriptors.replace(number, channel);
            // bash never undoes `{name}>file`.
            if redirect.fd_var.is_none() {
                replaced.0.push((number, before));
            }
        }
        Ok(Ok(()))
    }

    async fn expand_target(&mut self, redirect: &Redirect) -> Result<Opened<String>> {
        // No file may be opened for a command whose own words have failed.
        if let Some(message) = self.nounset_error.take() {
            return Ok(Err(self.expansion_error_result(message)));
        }
        let target = match self.resolve_split_redirect_targets(slice::from_ref(redirect)).await? {
            Ok(Some(resolved)) => self.expand_word(&resolved[0].target).await?,
            Ok(None) => self.expand_word(&redirect.target).await?,
            Err(failure) => return Ok(Err(failure)),
        };
        Ok(self.nounset_error.take().map_or(Ok(target), |message| Err(self.expansion_error_result(message))))
    }

    /// The descriptors to set, or with none to close.
    fn changes(
        &mut self,
        redirect: &Redirect,
        target: &str,
    ) -> std::result::Result<Vec<(i32, Option<Channel>)>, String> {
        use RedirectKind::*;
        let number = self.number_for(redirect, target)?;
        let channel = match redirect.kind {
            HereDoc | HereDocStrip => Channel::holding(&text::encode(target.as_bytes())),
            HereString => Channel::holding(&text::encode(format!("{target}\n").as_bytes())),
            Input => self.open(target, Opening::READ)?,
            ReadWrite => self.open(target, Opening::READ | Opening::WRITE | Opening::CREATE)?,
            Append => self.open(target, Opening::WRITE | Opening::CREATE | Opening::APPEND)?,
            Clobber => self.open(target, Opening::WRITE | Opening::CREATE | Opening::TRUNCATE)?,
            Output => self.open_unless_protected(target)?,
            DupInput | DupOutput if target == "-" => return Ok(vec![(number, None)]),
            DupInput | DupOutput if let Ok(source) = target.trim_end_matches('-').parse() => {
                let copy = self.descriptors.get(source).map_err(|error| system::describe(&error))?.clone();
                let moved = (target.ends_with('-') && source != number).then_some((source, None));
                return Ok([(number, Some(copy))].into_iter().chain(moved).collect());
            }
            OutputBoth | DupOutput if number == 1 => {
                let file = self.open_unless_protected(target)?;
                return Ok(vec![(1, Some(file.clone())), (2, Some(file))]);
            }
            OutputBoth | DupInput | DupOutput => return Err("ambiguous redirect".into()),
        };
        Ok(vec![(number, Some(channel))])
    }

    fn number_for(&mut self, redirect: &Redirect, target: &str) -> std::result::Result<i32, String> {
        use RedirectKind::*;
        let Some(variable) = &redirect.fd_var else {
            let is_input = matches!(redirect.kind, Input | ReadWrite | HereDoc | HereDocStrip | HereString | DupInput);
            return Ok(redirect.fd.unwrap_or(if is_input { 0 } else { 1 }));
        };
        if target == "-" && matches!(redirect.kind, DupInput | DupOutput) {
            return self.expand_name_or_array_element(variable).parse().map_err(|_| "ambiguous redirect".into());
        }
        let free = (FIRST_NAMED..).find(|number| !self.descriptors.is_open(*number)).expect("the range has no end");
        self.set_parameter_expansion_target(variable, free.to_string());
        Ok(free)
    }

    /// Under `set -o noclobber`, `>` empties no regular file.
    fn open_unless_protected(&self, target: &str) -> std::result::Result<Channel, String> {
        let is_protecting = self.scoped.variables.get("SHOPT_C").is_some_and(|value| value == "1");
        if is_protecting && !target.starts_with("/dev/") && self.cwd.join(target).is_file() {
            return Err("cannot overwrite existing file".into());
        }
        self.open(target, Opening::WRITE | Opening::CREATE | Opening::TRUNCATE)
    }

    fn open(&self, target: &str, how: Opening) -> std::result::Result<Channel, String> {
        self.open_path(target, how).map_err(|error| system::describe(&error))
    }

    pub(super) fn open_path(&self, path: &str, how: Opening) -> io::Result<Channel> {
        if path.is_empty() {
            return Err(io::Error::new(io::ErrorKind::NotFound, "No such file or directory"));
        }
        self.apply_umask();
        self.descriptors.open(&self.cwd.join(path).to_string_lossy(), how)
    }
}
