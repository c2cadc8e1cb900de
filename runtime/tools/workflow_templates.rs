use crate::{Cause, Error, Result, Workflow, base::yaml};

const TEMPLATES: [(&str, &str); 3] = [
    (
        "database",
        "
name: database-safe-query
description: Look at the schema before touching the data.
triggers:
  tools: [query, select, insert, run_query, run_select_query, execute_query, read_query, write_query, execute_sql, insert_rows]
steps:
  - {tool: list_databases, optional: true}
  - {tool: list_tables}
  - {tool: describe_table|inspect_table|get_table_schema, optional: true}
",
    ),
    (
        "browser",
        "
name: browser-snapshot-first
description: See the page before acting on it.
triggers:
  tools: [browser_click, browser_type, browser_fill*, browser_submit*, click, fill, fill_form, submit]
steps:
  - {tool: browser_snapshot|take_snapshot|snapshot}
",
    ),
    (
        "github-pr",
        "
name: github-pr-review
description: Read a pull request before merging or reviewing it.
triggers:
  tools: [merge_pull_request, create_pull_request_review]
steps:
  - {tool: get_pull_request}
  - {tool: get_pull_request_files}
  - {tool: get_pull_request_status}
",
    ),
];

impl Workflow {
    /// `database`, `browser` or `github-pr`.
    pub fn template(name: &str) -> Result<Self> {
        let unknown = || {
            Error::invalid(Cause::Workflow, format!("there is no template `{name}`"))
                .hint("use `database`, `browser` or `github-pr`")
        };
        Self::parse(TEMPLATES.iter().find(|(known, _)| *known == name).ok_or_else(unknown)?.1.as_bytes())
    }

    /// From YAML or JSON.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let workflow = yaml::read::<Option<Self>>(bytes, 256 << 10)?
            .ok_or_else(|| Error::invalid(Cause::Workflow, "the workflow is empty"))?;
        workflow.check().map(|()| workflow)
    }
}
