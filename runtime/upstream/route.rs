//! From a task to a call. It never invents a value, and never runs a tool that writes on a guess.

use std::{collections::HashSet, sync::Arc};

use serde_json::{Map, Value, json};

use crate::{
    Call, CallOptions, Cause, Error, Result, ToolDefinition, ToolInfo,
    base::text,
    search::words,
    state::HeldResults,
    terms::split_name,
    tools::{Routed, retry},
    upstream::{Gateway, certainty::Overlap, params, sequence::Sequence, summary::Results},
};

const CANDIDATES: usize = 12;
const SHOWN: usize = 3;
/// The best candidate runs only if it is this far ahead of the next.
const CLEAR_LEAD: f32 = 1.15;
/// What each way of not fitting the task leaves of a score.
const FAULT: f32 = 0.75;
/// All that may stand beside the name of a tool that writes.
const ORDERS: [&str; 6] = ["use", "call", "run", "the", "tool", "with"];
/// Words that ask for the same kind of act.
const ACTS: [&str; 5] = [
    "get show read view fetch display describe see print what which who",
    "list show enumerate what which",
    "search find look",
    "create add new make post write save upload file send",
    "update edit change modify set rename move close merge delete remove drop",
];

#[derive(Clone, Default)]
pub struct RouteOptions {
    /// Give the decision, and call nothing.
    pub dry_run: bool,
    /// Give results whole, however long.
    pub full: bool,
    pub call: CallOptions,
}

pub(crate) struct Router<'a> {
    caller: &'a Call,
    gateway: &'a Gateway,
    results: Results,
    options: &'a RouteOptions,
}

struct Candidate {
    name: String,
    definition: Arc<ToolDefinition>,
    params: Map<String, Value>,
    /// Things in the task that look like values and fit no parameter.
    left_over: usize,
    score: f32,
    /// The score if no parameter were missing.
    fit: f32,
}

impl<'a> Router<'a> {
    pub fn new(caller: &'a Call, gateway: &'a Gateway, home: &crate::Home, options: &'a RouteOptions) -> Self {
        Self { caller, gateway, results: Results(HeldResults::of_tools(home)), options }
    }

    pub async fn route(&self, task: &str) -> Result<Value> {
        let task = task.trim();
        let after = |prefix: &str| {
            task.split_at_checked(prefix.len())
                .filter(|(start, _)| start.eq_ignore_ascii_case(prefix))
                .map(|(_, rest)| rest)
        };
        if let Some(handle) = after("RESULT:") {
            return self.results.fetch(handle);
        }
        let Some((json, chained)) =
            after("BATCH:").map(|json| (json, false)).or(after("CHAIN:").map(|json| (json, true)))
        else {
            return self.single(task).await;
        };
        let sequence = Sequence::check(self.caller, json, chained).await?;
        if self.options.dry_run {
            Ok(sequence.describe())
        } else {
            sequence.run(self.caller, |params, data| self.shorten(params, data)).await
        }
    }

    fn shorten(&self, params: &Value, data: Value) -> Value {
        if self.options.full { data } else { self.results.shorten(params, data) }
    }

    async fn single(&self, task: &str) -> Result<Value> {
        let (given, words) = params::split_json(task)?;
        if words.len() > 16 << 10 {
            return Err(Error::limit(Cause::Input, "a task's words are over the limit of 16 KiB")
                .hint("put long values in a JSON object"));
        }
        let (strategy, found) = self.find(&words).await?;
        let named = matches!(strategy, "exact" | "named");
        let mut candidates: Vec<_> =
            found.into_iter().map(|(score, tool)| candidate(score, tool, given.as_ref(), &words)).collect();
        candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        let Some(first) = candidates.first() else {
            return Ok(
                json!({"strategy": strategy, "ran": false, "candidates": [], "question": "No tool fits those words. What should be done, and to what?"}),
            );
        };
        // A cache is no authority on what a tool does, so the one that may run is looked up afresh.
        if !self.options.dry_run
            && let Ok(bound) = self.caller.resolve(&first.name).await
        {
            candidates[0] = Candidate {
                score: first.score,
                fit: first.fit,
                ..candidate(0.0, ToolInfo::new(&first.name, &bound.tool.definition), given.as_ref(), &words)
            };
        } else if !self.options.dry_run && !named {
            candidates[0].definition = Arc::new(ToolDefinition { read_only: false, ..(*first.definition).clone() });
        }
        let (best, missing) = (&candidates[0], candidates[0].missing());
        // A sentence that only mentions a tool, as "do not use it" does, is no order to run it.
        let beside_json = tokens(&words).into_iter().filter(|word| !ORDERS.contains(&&*word.to_lowercase())).count();
        let spelled_out = named && candidates.len() == 1 && beside_json == 1;
        // A tool must not win only because its rival would have to ask for a value.
        let rival = |next: &Candidate| next.score * CLEAR_LEAD > best.score || next.fit > best.fit;
        let question = if candidates[1..].iter().any(|next| named || rival(next)) {
            Some("Several tools fit. Which is meant?".into())
        } else if !missing.is_empty() {
            Some(format!("`{}` needs {}. What should that be?", best.name, missing.join(", ")))
        } else if !spelled_out && !best.definition.read_only {
            Some(format!(
                "`{}` is not known to be read-only, so it does not run on a guess. To run it, name it with its parameters as JSON; or the operator lists it in `readOnlyTools`.",
                best.name
            ))
        } else if best.left_over > 0 {
            Some(format!(
                "The task has values that fit no parameter of `{}`. Name the tool with its parameters as JSON.",
                best.name
            ))
        } else if !named && strategy != "workflow" && !self.is_sure(best, &without_addresses(&words)) {
            Some(format!("`{}` fits best, but is it meant? To run it, name it with its parameters as JSON.", best.name))
        } else {
            None
        };
        let mut answer = json!({"strategy": strategy, "tool": best.name, "params": best.params, "ran": false});
        if question.is_some() || self.options.dry_run {
            answer["would_run"] = question.is_none().into();
            answer["question"] = question.into();
            answer["candidates"] = candidates.iter().take(SHOWN).map(Candidate::describe).collect();
            return Ok(answer);
        }
        let caller = self.caller.with_routed(Routed { task: words.clone(), tool: best.name.clone() });
        let data = retry::call(&caller, &best.name, answer["params"].clone()).await?;
        (answer["ran"], answer["result"]) = (true.into(), self.shorten(&answer["params"], data));
        Ok(answer)
    }

    fn is_sure(&self, best: &Candidate, task: &str) -> bool {
        let lead = || {
            let ranked = self.caller.scope().rank(task, 2, &|_| true).unwrap_or_default();
            let own = ranked.first().filter(|(_, tool)| tool.name == best.name).map_or(0.0, |(score, _)| *score);
            own / ranked.get(1).map_or(f32::MIN_POSITIVE, |(score, _)| *score)
        };
        Overlap::of(task, &best.name, &best.definition, &best.params, &ACTS.join(" ")).is_sure(lead)
    }

    /// The first of the ways that gives any tool, and its tools.
    async fn find(&self, task: &str) -> Result<(&'static str, Vec<(f32, ToolInfo)>)> {
        let (scope, offered) = (self.caller.scope(), self.caller.scope().offered());
        let tokens = tokens(task);
        let is_full = |token: &&&str| {
            split_name(token)
                .is_some_and(|(owner, bare)| !owner.is_empty() && !bare.is_empty() && !token.contains(['/', '=']))
        };
        let known =
            |token: &&&str| offered.iter().find(|tool| tool.name == ***token).map(|tool| (1.0, (*tool).clone()));
        if let Some(tool) = tokens.iter().filter(is_full).find_map(|token| known(&token)) {
            return Ok(("exact", vec![tool]));
        }
        if let Some(name) = tokens.first().filter(is_full) {
            let bound = self.caller.resolve(name).await?;
            return Ok(("exact", vec![(1.0, ToolInfo::new(name, &bound.tool.definition))]));
        }
        // An address asks for a tool that takes one, whatever its words.
        let query = &without_addresses(task);
        let rank = |keep: &dyn Fn(&ToolInfo) -> bool| {
            Ok::<_, Error>(
                scope
                    .rank(query, CANDIDATES, keep)?
                    .into_iter()
                    .map(|(score, tool)| (score, tool.clone()))
                    .collect::<Vec<_>>(),
            )
        };
        for workflow in scope.workflows().enabled().filter(|workflow| workflow.has_keyword(task)) {
            let owners: HashSet<_> = offered
                .iter()
                .filter(|tool| workflow.has_step(&tool.name))
                .filter_map(|tool| Some(split_name(&tool.name)?.0))
                .collect();
            let guarded = |tool: &ToolInfo| workflow.guards(&tool.name, tool.category.as_deref());
            let beside_steps =
                |tool: &ToolInfo| split_name(&tool.name).is_some_and(|(owner, _)| owners.contains(owner));
            let all: Vec<_> = offered
                .iter()
                .filter(|tool| guarded(tool))
                .take(CANDIDATES)
                .map(|tool| (1.0, (*tool).clone()))
                .collect();
            let found = rank(if all.is_empty() { &beside_steps } else { &guarded })?;
            let found = if found.is_empty() { all } else { found };
            if !found.is_empty() {
                return Ok(("workflow", found));
            }
        }
        // A name that is also a plain word, such as `search`, counts only where it is pointed at.
        let pointed_at = |at: usize| {
            tokens.len() == 1
                || task.contains(&format!("`{}`", tokens[at]))
                || tokens.get(at + 1) == Some(&"tool")
                || (at > 0 && ["use", "call"].contains(&tokens[at - 1]))
        };
        let outright: Vec<_> = tokens
            .iter()
            .enumerate()
            .filter(|(at, token)| words::list(token).len() > 1 || pointed_at(*at))
            .map(|(_, token)| *token)
            .collect();
        let named: Vec<_> = offered
            .iter()
            .filter(|tool| outright.contains(&tool.bare_name()))
            .map(|tool| (1.0, (*tool).clone()))
            .collect();
        if !named.is_empty() {
            return Ok(("named", named));
        }
        let terms: HashSet<_> = words::terms(task).into_iter().collect();
        // A task that names a server means one of its tools, unless the name is a word that others' tools use too.
        let owner = |tool: &ToolInfo, server: &str| split_name(&tool.name).is_some_and(|(owner, _)| owner == server);
        let meant: Vec<_> = self
            .gateway
            .names()
            .filter(|server| tokens.iter().any(|token| token.eq_ignore_ascii_case(server)))
            .filter(|server| {
                !offered
                    .iter()
                    .any(|tool| !owner(tool, server) && words::list(tool.bare_name()).contains(&server.to_lowercase()))
            })
            .collect();
        if !meant.is_empty()
            && let found = rank(&|tool| meant.iter().any(|server| owner(tool, server)))?
            && !found.is_empty()
        {
            return Ok(("server", found));
        }
        let hits = |keywords: &[String]| {
            keywords
                .iter()
                .map(|keyword| words::terms(keyword))
                .filter(|own| !own.is_empty() && own.iter().all(|term| terms.contains(term)))
                .collect::<HashSet<_>>()
                .len()
        };
        let scored: Vec<_> =
            self.gateway.directory().categories.iter().map(|(key, category)| (hits(&category.keywords), key)).collect();
        let most = scored.iter().map(|(hits, _)| *hits).max().unwrap_or(0);
        let leading: Vec<_> =
            scored.iter().filter(|(hits, _)| *hits == most && most > 0).map(|(_, key)| *key).collect();
        // Skills' tools are in no category, and so always in the running.
        match rank(&|tool| tool.category.as_ref().is_none_or(|category| leading.contains(&category)))? {
            found if found.is_empty() || leading.is_empty() => Ok(("description", rank(&|_| true)?)),
            found => Ok(("category", found)),
        }
    }
}

fn tokens(task: &str) -> Vec<&str> {
    task.split(|c: char| c.is_whitespace() || "`'\"(),:;?!".contains(c))
        .map(|token| token.trim_end_matches('.'))
        .filter(|token| !token.is_empty())
        .collect()
}

fn without_addresses(task: &str) -> String {
    task.split_whitespace().map(|word| if word.contains("://") { "url" } else { word }).collect::<Vec<_>>().join(" ")
}

/// The score for a description, raised where the name and the parameters fit the task too.
fn candidate(score: f32, tool: ToolInfo, given: Option<&Map<String, Value>>, task: &str) -> Candidate {
    let schema = &tool.definition.input_schema;
    let (params, left_over) = given.map_or_else(|| params::from_words(task, schema), |given| (given.clone(), 0));
    let (asked, own) = (words::list(task), words::list(tool.bare_name()));
    let acts = |words: &[String]| ACTS.map(|act| words.iter().any(|word| act.split(' ').any(|verb| verb == word)));
    let (asked_acts, own_acts) = (acts(&asked[..asked.len().min(3)]), acts(&own));
    let same_act = asked_acts.iter().zip(own_acts).any(|(asked, own)| *asked && own);
    let other_act = !same_act && asked_acts.contains(&true) && own_acts.contains(&true);
    let asked_terms = words::terms(task);
    let unasked = own
        .iter()
        .filter(|word| !acts(std::slice::from_ref(word)).contains(&true))
        .filter_map(|word| words::term(word))
        .filter(|term| !asked_terms.contains(term))
        .count();
    let mut found =
        Candidate { name: tool.name, definition: tool.definition.clone(), params, left_over, score, fit: score };
    // A cache with no schemas has only its descriptions to go by.
    if !schema.is_empty() {
        let faults =
            left_over + unasked + 2 * usize::from(other_act || tool.definition.description.contains("DEPRECATED"));
        found.fit *= if same_act { 1.3 } else { 1.0 } * FAULT.powi(faults as i32);
        found.score = found.fit * FAULT.powi(found.missing().len() as i32);
    }
    found
}

impl Candidate {
    fn missing(&self) -> Vec<&str> {
        crate::terms::required(&self.definition.input_schema).filter(|name| !self.params.contains_key(*name)).collect()
    }

    fn describe(&self) -> Value {
        let tool = &self.definition;
        let description = text::shorten(&tool.description, 400);
        json!({"tool": self.name, "description": description, "read_only": tool.read_only, "input_schema": tool.input_schema, "params": self.params, "missing": self.missing()})
    }
}
