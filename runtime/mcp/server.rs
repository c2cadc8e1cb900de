//! One client's handler: parse, call the session, render.

use std::{sync::Arc, time::Duration};

use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::*,
    service::{NotificationContext, RequestContext, SubscriptionContext},
};
use tokio::sync::{mpsc, watch};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::{
    CallOptions, Progress, Session,
    mcp::{
        Answer,
        backlog::Backlog,
        calls::Calls,
        client::Client,
        consent::{self, AskingCall, OpenQuestions},
        extension,
        keys::Keys,
        listing, prompts,
    },
    tools::json,
};

type Context = RequestContext<RoleServer>;

const INSTRUCTIONS: &str = "When one of this server's skills fits the task, activate it first, with this server's `skill` \
                            tool. `search` finds more skills and tools, and `call` runs any tool.";

/// A client that stops reading holds a call's result up for no longer than this.
const LAST_PROGRESS: Duration = Duration::from_secs(1);

pub(super) struct Server {
    calls: Calls,
    backlog: Arc<Backlog>,
    questions: Arc<OpenQuestions>,
    changes: watch::Receiver<()>,
    gone: CancellationToken,
    _alive: DropGuard,
    /// It stops the calls that are running.
    ended: CancellationToken,
}

impl Server {
    pub fn new(
        session: Session,
        keys: Keys,
        backlog: Arc<Backlog>,
        questions: Arc<OpenQuestions>,
        changes: watch::Receiver<()>,
    ) -> Self {
        let gone = CancellationToken::new();
        let (calls, ended) = (Calls { session, keys }, CancellationToken::new());
        Self { calls, backlog, questions, changes, _alive: gone.clone().drop_guard(), gone, ended }
    }

    pub fn ending_with(self, ended: CancellationToken) -> Self {
        Self { ended, ..self }
    }

    fn changes_from_now(&self) -> watch::Receiver<()> {
        let mut changes = self.changes.clone();
        changes.mark_unchanged();
        changes
    }

    async fn run(
        &self,
        request: CallToolRequestParams,
        options: CallOptions,
        context: &Context,
    ) -> Answer<CallToolResponse> {
        let (client, arguments) = (Client::of(context), request.arguments.unwrap_or_default());
        let _turn = self.backlog.admit(arguments.values().map(json::weight).sum()).await?;
        let call = match request.request_state {
            Some(state) => self.questions.resume(&state, request.input_responses)?,
            None if self.calls.session.asks_client() && consent::can_elicit(context) => AskingCall::new(|asker| {
                let session = self.calls.session.asking(asker, self.questions.answers_for(context));
                let calls = Calls { session, keys: self.calls.keys };
                Box::pin(async move { calls.answer(client, &request.name, arguments, options).await })
            }),
            None => return self.calls.answer(client, &request.name, arguments, options).await.map(Into::into),
        };
        self.questions.go_on(call, context).await
    }

    /// For what reads many files, so that it holds no call up.
    async fn aside<T: Send + 'static>(&self, work: impl FnOnce(&Session) -> Answer<T> + Send + 'static) -> Answer<T> {
        let session = self.calls.session.clone();
        tokio::task::spawn_blocking(move || work(&session))
            .await
            .map_err(|error| ErrorData::internal_error(error.to_string(), None))?
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_prompts()
            .enable_prompts_list_changed()
            .enable_resources()
            .enable_resources_list_changed();
        ServerConfig::new(capabilities.enable_tools().enable_tool_list_changed().enable_skills().build())
            .with_server_info(Implementation::new("skillcell", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(&self, _: Option<PaginatedRequestParams>, context: Context) -> Answer<ListToolsResult> {
        let client = Client::of(&context);
        self.aside(move |session| Ok(ListToolsResult::with_all_items(listing::tools(session, client)))).await
    }

    async fn call_tool(&self, request: CallToolRequestParams, context: Context) -> Answer<CallToolResponse> {
        let mut options = CallOptions {
            trace_id: context.meta.0.get_traceparent().map(|trace| crate::text::shorten(trace, 128).into()),
            ..CallOptions::default()
        };
        let progress = context.meta.get_progress_token().map(|token| {
            let (sender, steps) = mpsc::channel(16);
            // What a client is too slow for is dropped.
            options.on_progress = Some(Arc::new(move |step| drop(sender.try_send(step))));
            tokio::spawn(report(context.peer.clone(), token, steps))
        });
        // Dropping the call stops its cell.
        let run = self.ended.run_until_cancelled(self.run(request, options, &context));
        let result = context.ct.run_until_cancelled(run).await.flatten();
        match progress {
            // Its call goes on, but this request does not.
            Some(progress) if matches!(result, Some(Ok(CallToolResponse::InputRequired(_)))) => progress.abort(),
            Some(progress) => _ = tokio::time::timeout(LAST_PROGRESS, progress).await,
            None => {}
        }
        result.ok_or_else(|| ErrorData::internal_error("cancelled", None))?
    }

    async fn list_prompts(&self, _: Option<PaginatedRequestParams>, context: Context) -> Answer<ListPromptsResult> {
        let client = Client::of(&context);
        self.aside(move |session| Ok(ListPromptsResult::with_all_items(prompts::list(session, client)))).await
    }

    async fn get_prompt(&self, request: GetPromptRequestParams, context: Context) -> Answer<GetPromptResponse> {
        prompts::get(&self.calls.session, &self.calls.keys, Client::of(&context), request).await.map(Into::into)
    }

    async fn list_skills(&self, page: Option<PaginatedRequestParams>, _: Context) -> Answer<ListSkillsResult> {
        self.aside(|session| extension::list_skills(session, page.and_then(|page| page.cursor))).await
    }

    async fn get_skill(&self, request: GetSkillRequestParams, _: Context) -> Answer<GetSkillResult> {
        self.aside(move |session| extension::get_skill(session, &request.uri)).await
    }

    async fn list_resources(&self, page: Option<PaginatedRequestParams>, _: Context) -> Answer<ListResourcesResult> {
        self.aside(|session| Ok(extension::list_resources(session, page.and_then(|page| page.cursor)))).await
    }

    async fn read_resource(&self, request: ReadResourceRequestParams, _: Context) -> Answer<ReadResourceResponse> {
        self.aside(move |session| extension::read(session, &request.uri).map(Into::into)).await
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let (mut changes, peer) = (self.changes_from_now(), context.peer);
        tokio::spawn(self.gone.clone().run_until_cancelled_owned(async move {
            while changes.changed().await.is_ok() && !peer.is_transport_closed() {
                let _ = (
                    peer.notify_tool_list_changed().await,
                    peer.notify_prompt_list_changed().await,
                    peer.notify_resource_list_changed().await,
                );
            }
        }));
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        let mut accepted = requested.clone();
        accepted.resource_subscriptions = None;
        Some(accepted)
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Answer<()> {
        let (mut changes, sink) = (self.changes_from_now(), subscription.sink());
        while tokio::select! { changed = changes.changed() => changed.is_ok(), () = subscription.cancelled() => false }
        {
            // The sink refuses the kinds that were not asked for.
            let _ = (
                sink.notify_tool_list_changed().await,
                sink.notify_prompt_list_changed().await,
                sink.notify_resource_list_changed().await,
            );
        }
        Ok(())
    }
}

/// The protocol wants progress to rise, whatever a guest says.
async fn report(peer: rmcp::Peer<RoleServer>, token: ProgressToken, mut steps: mpsc::Receiver<Progress>) {
    let mut reached = f64::NEG_INFINITY;
    while let Some(step) = steps.recv().await {
        if step.done > reached {
            reached = step.done;
            let mut notice = ProgressNotificationParam::new(token.clone(), step.done);
            (notice.total, notice.message) = (step.total.filter(|total| total.is_finite()), step.message);
            let _ = peer.notify_progress(notice).await;
        }
    }
}
