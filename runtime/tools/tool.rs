use std::sync::Arc;

use futures::future::BoxFuture;
use serde_json::Value;

use crate::{Call, Cause, Grant, Result, Snapshot, ToolDefinition, policy::ToolFacts, tools::Schema};

/// What runs a tool once the gate has let the call through.
pub(crate) trait Backend: Send + Sync {
    /// False once its definition has been replaced at its source.
    fn is_current(&self) -> bool {
        true
    }

    /// Work such as compiling that is done once, under limits of its own. None if it is done.
    fn prepare(&self) -> Option<BoxFuture<'_, Result<()>>> {
        None
    }

    /// For a tool that is no skill's: its limits where the operator has set none.
    fn default_limits(&self) -> crate::LimitSettings {
        Default::default()
    }

    /// Only a pipeline can be gone through without calling anything.
    fn rehearsable(&self) -> Option<&dyn Rehearsable> {
        None
    }

    fn run<'a>(&'a self, call: &'a Call, input: Input) -> BoxFuture<'a, Result<Value>>;
}

pub(crate) trait Rehearsable: Sync {
    fn rehearse<'a>(&'a self, call: &'a Call, input: &'a Value) -> BoxFuture<'a, Result<Value>>;
}

/// Input that fits the tool's schema, in both the forms that back ends want.
pub(crate) struct Input {
    pub value: Value,
    pub json: String,
}

pub(crate) enum Provenance {
    Skill(Arc<Snapshot>),
    /// With the category that routing put it in.
    Upstream(Option<String>),
    /// An embedder's function, or a pipeline.
    Host,
}

pub(crate) struct Tool {
    /// The full name.
    pub name: Arc<str>,
    pub definition: ToolDefinition,
    pub provenance: Provenance,
    pub schema: Schema,
    pub backend: Box<dyn Backend>,
}

impl Tool {
    pub fn new(
        name: &str,
        definition: ToolDefinition,
        provenance: Provenance,
        backend: impl Backend + 'static,
    ) -> Result<Arc<Self>> {
        let schema = Schema::new(&definition.input_schema)
            .map_err(|error| error.at(format_args!("the input schema of `{name}`")))?;
        Ok(Arc::new(Self { name: name.into(), definition, provenance, schema, backend: Box::new(backend) }))
    }

    /// Only its outermost type, which is what MCP clients cannot do without.
    pub fn check_output(&self, data: &Value) -> Result<()> {
        let promised = self.definition.output_schema.as_ref().and_then(|schema| schema.get("type"));
        if promised.is_some_and(|kind| kind == "object")
            && !data.is_object()
            && matches!(self.provenance, Provenance::Skill(_))
        {
            return Err(crate::Error::failed(
                Cause::Output,
                format!("`{}` returned no object, though its output schema says so", self.name),
            ));
        }
        Ok(())
    }

    pub fn check_input(&self, input: &Value) -> Result<()> {
        self.schema.check(input).map_err(|why| {
            let required: Vec<_> = crate::terms::required(&self.definition.input_schema).collect();
            let fields =
                self.definition.input_schema.get("properties").and_then(Value::as_object).into_iter().flatten();
            let field =
                |(name, _): (&String, _)| format!("{name}{}", if required.contains(&name.as_str()) { "" } else { "?" });
            crate::Error::invalid(Cause::Input, format!("the input of `{}` does not fit its schema: {why}", self.name))
                .hint(format!("it takes an object {{{}}}", fields.take(30).map(field).collect::<Vec<_>>().join(", ")))
        })
    }

    pub fn facts(&self) -> ToolFacts<'_> {
        self.definition.facts(&self.name, matches!(self.provenance, Provenance::Upstream(_)))
    }
}

/// A tool with its grant in one session.
pub(crate) struct Bound {
    pub tool: Arc<Tool>,
    /// Before any caller narrows it.
    pub own: Grant,
    /// The session's grant, and `own` under it, which most calls need.
    pub ceiling: Grant,
    pub top: Grant,
}
