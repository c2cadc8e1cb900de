//! What a user invokes as `/name args`.
//!
//! A client may treat a prompt as a template: OpenCode runs `` !`command` `` in it unasked, attaches `@file` and fills
//! `$1`. So a prompt holds only our own words and the user's, and sends the model to the `skill` tool for the rest.

use rmcp::{
    ErrorData,
    model::{GetPromptRequestParams, GetPromptResult, Prompt, PromptArgument, PromptMessage, Role},
};
use serde_json::{Value, json};

use crate::{
    Audience, Result, Session,
    base::text,
    mcp::{Answer, builtin, client::Client, keys::Keys},
    prompt::summary,
    tools::template::as_text,
};

const REFRESH: &str = "skill-refresh";
const WORKFLOW: &str = "skill-workflow";

/// They show and change what all tenants share.
fn has_own_prompts(session: &Session) -> bool {
    builtin::has_gateway(session) && !session.has_tenant()
}

pub(super) fn list(session: &Session, client: Client) -> Vec<Prompt> {
    let prompt = |name: &str, description: String, hint: Option<&str>| {
        // Gemini CLI gives a command's words only to an argument that is required, and takes none as empty.
        let argument = PromptArgument::new("arguments")
            .with_required(client == Client::Gemini)
            .with_description(summary(hint.unwrap_or("What it should work on")));
        Prompt::new(name, Some(description), Some(vec![argument]))
    };
    let own = has_own_prompts(session).then(|| {
        [
            Prompt::new(REFRESH, Some("List the upstream servers' tools again, and group them."), None),
            prompt(
                WORKFLOW,
                "Show the workflows, and the command that changes them.".into(),
                Some("add, list, enable, disable or remove, with its arguments"),
            ),
        ]
    });
    let mut skills = session.skills_for(Audience::User);
    skills.retain(|skill| own.is_none() || ![REFRESH, WORKFLOW].contains(&&*skill.metadata.name));
    let skills = skills.iter().map(|skill| {
        prompt(&skill.metadata.name, summary(&skill.metadata.description), skill.metadata.argument_hint.as_deref())
    });
    skills.chain(own.into_iter().flatten()).collect()
}

pub(super) async fn get(
    session: &Session,
    keys: &Keys,
    client: Client,
    request: GetPromptRequestParams,
) -> Answer<GetPromptResult> {
    let given = request.arguments.and_then(|mut all| all.remove("arguments")).filter(|given| !given.is_null());
    let arguments = given.map(as_text).unwrap_or_default();
    let words = match &*request.name {
        #[cfg(feature = "gateway")]
        REFRESH if has_own_prompts(session) => refresh(session).await,
        WORKFLOW if has_own_prompts(session) => Ok(workflows(session) + &users_words(client, &arguments)),
        name => invocation(session, keys, name).map(|words| words + &users_words(client, &arguments)),
    };
    let words = words.map_err(|error| ErrorData::invalid_params(inert(&text::visible(&error.with_hint())), None))?;
    Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, words)]))
}

fn invocation(session: &Session, keys: &Keys, name: &str) -> Result<String> {
    let skill = session.snapshot_for(name, Audience::User)?;
    let name = keys.name_for_model(skill.metadata());
    Ok(format!(
        "The user invokes a skill. Call the `skill` tool of the skillcell server, not a built-in tool of that name, \
         with the name \"{name}\" and with the user's words as `arguments`. Then follow the instructions that it \
         gives. Give skillcell's other tools the skill's name in this same form."
    ))
}

fn users_words(client: Client, arguments: &str) -> String {
    match client {
        // It gives a prompt only the first word, and shows the model all of them itself.
        Client::ClaudeCode if !arguments.is_empty() => "\nThe user's words are all those after the command.".into(),
        // It sends `$1` and fills that in afterwards, without the quotes. This it fills with the words as typed.
        Client::OpenCode if arguments == "$1" => "\nThe user's words: $ARGUMENTS".into(),
        _ if arguments.is_empty() => "\nThe user gave no words.".into(),
        _ => format!("\nThe user's words: {}", text::for_prompt(arguments)),
    }
}

#[cfg(feature = "gateway")]
async fn refresh(session: &Session) -> Result<String> {
    let found = session.refresh().await?;
    let report = json!({"tool_count": found.tool_count, "categories": found.categories, "errors": found.errors});
    Ok(format!("The tool cache has been refreshed. Tell the user what it holds now: {}", quoted(&report)))
}

/// It only reads: a workflow binds the model, so the model must not be able to change one.
fn workflows(session: &Session) -> String {
    format!(
        "These workflows are set: {}\nShow them to the user. Only the operator can change them, in their own terminal, \
         with {} and the user's words, as in {}.",
        quoted(&json!(session.host().workflows())),
        crate::Remedy::EditWorkflows,
        crate::Remedy::AddWorkflow { template: "github-pr".into() },
    )
}

fn quoted(others_data: &Value) -> String {
    inert(&text::for_prompt(&others_data.to_string()))
}

/// With the characters that start a template's commands spelled as JSON spells them.
fn inert(text: &str) -> String {
    text.replace('!', r"\u0021").replace('$', r"\u0024").replace('@', r"\u0040")
}
