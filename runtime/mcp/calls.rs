//! Answering `tools/call`: parse, call the session, render.

use rmcp::{ErrorData, model::CallToolResult};
use serde_json::{Map, Value, json};

use crate::{
    CallOptions, Exec, ExecInput, ExecProgram, MatchKind, Result, Session,
    base::text,
    mcp::{
        Answer,
        arguments::{self, parse},
        client::Client,
        keys::Keys,
        listing,
        pages::{self, Cut, PAGE, Pages},
        reply::{Body, Reply},
        results,
    },
    state::HeldResults,
    terms::split_name,
};

type Arguments = Map<String, Value>;

/// One client's way to the tools.
#[derive(Clone)]
pub(super) struct Calls {
    pub session: Session,
    pub keys: Keys,
}

impl Calls {
    pub async fn answer(
        &self,
        client: Client,
        name: &str,
        arguments: Arguments,
        options: CallOptions,
    ) -> Answer<CallToolResult> {
        let reply = if split_name(name).is_some() {
            self.by_name(name, arguments, options).await
        } else {
            Box::pin(self.own(name, arguments, options)).await?
        };
        if !reply.is_long(client) {
            return Ok(reply.render(client, || self.pages()));
        }
        let rendered = self.aside(move |calls| Ok(reply.render(client, || calls.pages()))).await;
        rendered.map_err(|error| ErrorData::internal_error(error.message, None))
    }

    async fn own(&self, name: &str, arguments: Arguments, options: CallOptions) -> Answer<Reply> {
        let reply = match name {
            "skill" => self.aside(|calls| calls.skill(parse(arguments)?)).await,
            "info" => self.aside(|calls| calls.info(parse(arguments)?)).await,
            "read_resource" => self.aside(|calls| calls.read_resource(parse(arguments)?)).await,
            "read_more" => self.aside(|calls| calls.read_more(parse(arguments)?)).await,
            "search" => self.search(arguments).await,
            "exec" => self.exec(arguments, options).await,
            "call" => self.any_tool(arguments, options).await,
            #[cfg(feature = "gateway")]
            "route" => self.route(arguments, options).await,
            // A shortened name may have lost its `__`, and a bare one never had it.
            _ if listing::full_name(&self.session, name).is_some() || self.session.tool(name).is_some() => {
                Ok(self.by_name(name, arguments, options).await)
            }
            _ => {
                let name = text::visible(&text::shorten(name, 100)).into_owned();
                let message = format!("there is no tool `{name}`; `search` finds tools, and `call` runs them");
                return Err(ErrorData::invalid_params(message, None));
            }
        };
        Ok(reply.unwrap_or_else(|error| results::error(&error)))
    }

    /// For what reads or writes files, so that it holds no call up.
    async fn aside<T: Send + 'static>(&self, work: impl FnOnce(&Self) -> Result<T> + Send + 'static) -> Result<T> {
        let calls = self.clone();
        crate::tools::aside(move || work(&calls)).await
    }

    fn pages(&self) -> Pages {
        Pages(HeldResults::of_pages(&self.session.own_home()))
    }

    fn redeem(&self, name: String) -> String {
        self.keys.redeem(&self.session, name)
    }

    async fn by_name(&self, name: &str, input: Arguments, options: CallOptions) -> Reply {
        let full = listing::full_name(&self.session, name);
        let outcome = self.session.call_with(full.as_deref().unwrap_or(name), input.into(), options).await;
        results::outcome(outcome, || self.session.is_upstream(name))
    }

    fn skill(&self, wanted: arguments::Activate) -> Result<Reply> {
        let activation = self.session.activate(&self.redeem(wanted.name), &wanted.arguments.unwrap_or_default())?;
        let fits = pages::start(&activation.text, PAGE).len() == activation.text.len();
        let cut = match fits {
            true => Cut { shown: activation.text, rest: None },
            false => self.pages().first("the skill's text", activation.with_instructions_last(), PAGE),
        };
        let rest = cut.rest.map(|rest| format!("{rest} Read all of it before you follow it."));
        Ok(Body::Page(Cut { rest, ..cut }).into())
    }

    fn info(&self, wanted: arguments::Info) -> Result<Reply> {
        Ok(Body::Data(json!(self.session.info(&self.redeem(wanted.name))?)).into())
    }

    fn read_resource(&self, wanted: arguments::ReadResource) -> Result<Reply> {
        let bytes = self.session.read_resource(&self.redeem(wanted.skill), &wanted.path)?;
        let Some(whole) = text::decode(&bytes).ok().filter(|text| !text.contains('\0')) else {
            return results::binary(&wanted.path, &bytes);
        };
        let start = whole.floor_char_boundary(wanted.offset.unwrap_or(0));
        let page = pages::start(&whole[start..], PAGE);
        let (end, length) = (start + page.len(), whole.len());
        let rest = (end < length).then(|| format!("This is up to byte {end} of {length}. Read on with that `offset`."));
        Ok(Body::Page(Cut { shown: text::for_prompt(page), rest }).into())
    }

    fn read_more(&self, wanted: arguments::ReadMore) -> Result<Reply> {
        Ok(Body::Page(self.pages().further(&wanted.handle, wanted.offset.unwrap_or(0))?).into())
    }

    async fn search(&self, arguments: Arguments) -> Result<Reply> {
        let wanted: arguments::Search = parse(arguments)?;
        #[cfg(feature = "gateway")]
        let notes = self.session.discover().await.into_iter().map(|warning| warning.message).collect();
        #[cfg(not(feature = "gateway"))]
        let notes = Vec::new();
        let matches = self.aside(move |calls| {
            let found = calls.session.search(&wanted.query, wanted.limit.unwrap_or(5).min(50))?;
            Ok(found.into_iter().map(|found| calls.describe_match(found)).collect::<Vec<_>>())
        });
        Ok(Reply { body: Body::Data(json!({"matches": matches.await?})), notes, failed: false })
    }

    fn describe_match(&self, found: crate::Match) -> Value {
        let description = text::shorten(&found.description, 1024);
        let mut entry = json!({"name": found.name, "kind": found.kind, "description": description});
        if let Some(tool) = self.session.tool(&found.name).filter(|_| found.kind == MatchKind::Tool) {
            entry["input_schema"] = tool.definition.input_schema.clone().into();
            entry["read_only"] = tool.definition.read_only.into();
        }
        entry
    }

    async fn exec(&self, arguments: Arguments, options: CallOptions) -> Result<Reply> {
        let wanted: arguments::Exec = parse(arguments)?;
        let program = ExecProgram::one_of(wanted.file, wanted.command, wanted.module, wanted.code)?;
        let exec = Exec {
            args: wanted.args.unwrap_or_default(),
            stdin: ExecInput::Bytes(wanted.stdin.unwrap_or_default().into()),
            cwd: wanted.cwd,
            stdout_to: wanted.stdout_to,
            options,
            ..Exec::new(self.redeem(wanted.skill), program)
        };
        Ok(results::ran(self.session.exec(exec).await))
    }

    async fn any_tool(&self, arguments: Arguments, options: CallOptions) -> Result<Reply> {
        let wanted: arguments::Call = parse(arguments)?;
        let options = CallOptions { skip_prerequisites: wanted.skip_prerequisites.unwrap_or(false), ..options };
        Ok(self.by_name(&self.redeem(wanted.name), wanted.arguments.unwrap_or_default(), options).await)
    }

    #[cfg(feature = "gateway")]
    async fn route(&self, arguments: Arguments, options: CallOptions) -> Result<Reply> {
        let wanted: arguments::Route = parse(arguments)?;
        let call = CallOptions { skip_prerequisites: wanted.skip_prerequisites.unwrap_or(false), ..options };
        let options = crate::RouteOptions { dry_run: wanted.dry_run.unwrap_or(false), full: false, call };
        Ok(results::outcome(self.session.route(&wanted.task, options).await, || false))
    }
}
