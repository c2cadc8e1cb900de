use std::{
    collections::{BTreeMap, HashSet},
    fmt::{self, Display},
};

use serde::Serialize;
use wasmparser::{Parser, Payload};

use crate::{
    Digest, Finding, Grant, GrantSummary, Request, Script, SkillName, Snapshot, ToolGlob, Verdict, Warning,
    base::text,
    inspect::{findings, scripts},
};

/// A longer list of files is folded.
const MAX_FILES: usize = 20;

/// A bundle's content, what it asks for against what it would get, and the places worth reading.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Inspection {
    pub name: SkillName,
    pub verdict: Verdict,
    pub description: String,
    pub path: String,
    pub digest: Digest,
    pub files: Vec<InspectedFile>,
    pub left_out: Vec<String>,
    pub request: Option<Request>,
    pub allowed_tools: Option<Vec<ToolGlob>>,
    pub grant: GrantSummary,
    pub withheld: Vec<String>,
    pub tools: Vec<String>,
    pub scripts: Vec<Script>,
    pub findings: Vec<Finding>,
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct InspectedFile {
    pub path: String,
    pub bytes: usize,
    pub digest: Digest,
    /// Of a component.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub imports: Vec<String>,
}

impl Inspection {
    pub(crate) fn new(
        skill: &Snapshot,
        grant: &Grant,
        warnings: Vec<Warning>,
        modules: impl FnOnce() -> Option<Vec<String>>,
    ) -> Self {
        let file = |(path, file): (&crate::BundlePath, &crate::BundleFile)| InspectedFile {
            path: path.to_string(),
            bytes: file.bytes().len(),
            digest: file.digest(),
            imports: imports(file.bytes()),
        };
        let (verdict, scripts) = scripts::survey(skill, modules);
        Self {
            name: skill.name().clone(),
            verdict,
            description: skill.metadata().description.clone(),
            path: skill.place_of(""),
            digest: skill.digest(),
            files: skill.files().map(file).collect(),
            left_out: skill.left_out().to_vec(),
            request: skill.request().cloned(),
            allowed_tools: skill.metadata().allowed_tools.clone(),
            grant: grant.summary().clone(),
            withheld: skill.request().map(|request| grant.summary().withheld(request)).unwrap_or_default(),
            tools: skill.tools().iter().map(|tool| tool.name.clone()).collect(),
            scripts,
            findings: findings::find(skill),
            warnings,
        }
    }

    /// In a long list, the files of each folder that are not code share a line.
    fn file_lines(&self) -> Vec<String> {
        let code: HashSet<_> = self.scripts.iter().map(|script| script.file.as_str()).collect();
        let mut lines: BTreeMap<&str, Vec<&InspectedFile>> = BTreeMap::new();
        for file in &self.files {
            let is_code = code.contains(file.path.as_str()) || !file.imports.is_empty();
            let folder = file.path.split_inclusive('/').next().filter(|_| self.files.len() > MAX_FILES && !is_code);
            lines.entry(folder.unwrap_or(&file.path)).or_default().push(file);
        }
        let line = |(folder, files): (&str, Vec<&InspectedFile>)| {
            let bytes: usize = files.iter().map(|file| file.bytes).sum();
            match files.as_slice() {
                [file] => format!("{} ({bytes} bytes)", file.path),
                _ => format!("{folder} ({} files that are not scripts, {bytes} bytes)", files.len()),
            }
        };
        lines.into_iter().map(line).collect()
    }
}

/// What the outermost component imports, read without compiling it.
fn imports(bytes: &[u8]) -> Vec<String> {
    let (mut names, mut depth) = (Vec::new(), 0);
    for payload in Parser::new(0).parse_all(bytes).map_while(Result::ok).take_while(|_| Parser::is_component(bytes)) {
        match payload {
            Payload::Version { .. } => depth += 1,
            Payload::End(_) => depth -= 1,
            Payload::ComponentImportSection(section) if depth == 1 => {
                names.extend(
                    section.into_iter().map_while(Result::ok).map(|import| import.name.name.to_owned()).take(200),
                );
            }
            _ => {}
        }
    }
    names
}

/// Each value of the skill's is kept to one line, so that it cannot pass for a part of the report.
impl Display for Inspection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut part = |title: &str, lines: Vec<String>| {
            let lines: String =
                lines.iter().map(|line| format!("  {}\n", text::one_line(&text::visible(line)))).collect();
            if lines.is_empty() { Ok(()) } else { write!(f, "{title}\n{lines}") }
        };
        let or = |lines: Vec<String>, none: &str| if lines.is_empty() { vec![none.into()] } else { lines };
        let verdict = text::one_line(&text::visible(&self.verdict.to_string()));
        part(
            &format!("{}: {verdict}", self.name),
            vec![self.description.clone(), self.path.clone(), self.digest.to_string()],
        )?;
        part("Files", self.file_lines())?;
        part("Left out", self.left_out.clone())?;
        part("Tools", self.tools.clone())?;
        let importing = self.files.iter().filter(|file| !file.imports.is_empty());
        part("Imports", importing.map(|file| format!("{}: {}", file.path, file.imports.join(", "))).collect())?;
        let mut asks = self
            .request
            .as_ref()
            .map_or_else(|| vec!["whatever the policy gives it: it has no `permissions`".into()], Request::phrases);
        asks.extend(self.allowed_tools.iter().map(|tools| {
            format!("allowed-tools: {}", tools.iter().map(ToolGlob::as_str).collect::<Vec<_>>().join(" "))
        }));
        part("Asks to", or(asks, "do nothing outside its cell"))?;
        part("Would be allowed to", or(self.grant.given(), "use only its own files and a scratch folder"))?;
        part("Asks for and would not get", self.withheld.clone())?;
        let script = |script: &Script| {
            let needs =
                (!script.dependencies.is_empty()).then(|| format!("declares {}", script.dependencies.join(", ")));
            let notes: Vec<_> = script.obstacle.clone().into_iter().chain(needs).collect();
            (!notes.is_empty()).then(|| format!("{}: {}", script.file, notes.join("; ")))
        };
        part("Scripts", self.scripts.iter().filter_map(script).collect())?;
        part("Warnings", self.warnings.iter().map(|warning| warning.message.clone()).collect())?;
        let found = self
            .findings
            .iter()
            .map(|finding| format!("{}:{}: {} [{}]", finding.file, finding.line, finding.message, finding.code));
        part(
            "Findings",
            or(
                found.collect(),
                "none of the patterns matched, which says nothing of what the instructions ask: read them",
            ),
        )
    }
}
