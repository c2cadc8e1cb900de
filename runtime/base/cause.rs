//! Why something failed or is odd.

macro_rules! causes {
    ($($name:ident = $code:literal,)*) => {
        /// The cause of an [`Error`](crate::Error) or a [`Warning`](crate::Warning). JSON and the audit log have its code.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Cause {
            $($name,)*
            /// A code of an embedder's own.
            Other(&'static str),
        }

        impl Cause {
            /// A word that stays the same from release to release.
            pub fn code(self) -> &'static str {
                match self {
                    $(Self::$name => $code,)*
                    Self::Other(code) => code,
                }
            }
        }

        impl From<&'static str> for Cause {
            fn from(code: &'static str) -> Self {
                match code {
                    $($code => Self::$name,)*
                    _ => Self::Other(code),
                }
            }
        }
    };
}

causes! {
    Adapter = "adapter",
    AmbiguousTool = "ambiguous-tool",
    Archive = "archive",
    Binary = "binary",
    Cache = "cache",
    CalleeNeeds = "callee-needs",
    Calls = "calls",
    Cancelled = "cancelled",
    Case = "case",
    Changed = "changed",
    ClientFile = "client-file",
    CodexMark = "codex-mark",
    CommentInValue = "comment-in-value",
    Compile = "compile",
    Component = "component",
    Composite = "composite",
    Cycle = "cycle",
    Declined = "declined",
    Denied = "denied",
    Depth = "depth",
    Description = "description",
    Differs = "differs",
    Disabled = "disabled",
    Download = "download",
    DuplicateKey = "duplicate-key",
    Embeddings = "embeddings",
    Encoding = "encoding",
    Engine = "engine",
    Exists = "exists",
    ExitCode = "exit-code",
    Files = "files",
    Handle = "handle",
    Handles = "handles",
    Home = "home",
    Host = "host",
    Http = "http",
    Input = "input",
    Json = "json",
    LeftOut = "left-out",
    Limit = "limit",
    Login = "login",
    Finding = "finding",
    Tenant = "tenant",
    LongDescription = "long-description",
    Manifest = "manifest",
    Mcp = "mcp",
    Memory = "memory",
    MisspeltKey = "misspelt-key",
    Name = "name",
    NameMismatch = "name-mismatch",
    NameTaken = "name-taken",
    NoCache = "no-cache",
    NoChanges = "no-changes",
    NoFrontmatter = "no-frontmatter",
    NoNative = "no-native",
    NoPython = "no-python",
    NoRule = "no-rule",
    NoSkillFile = "no-skill-file",
    NoTools = "no-tools",
    NotInvocable = "not-invocable",
    NotRunnable = "not-runnable",
    Output = "output",
    Packages = "packages",
    Path = "path",
    PermissionField = "permission-field",
    Pipeline = "pipeline",
    Policy = "policy",
    Prerequisites = "prerequisites",
    Profile = "profile",
    Provider = "provider",
    Reference = "reference",
    Root = "root",
    Rounds = "rounds",
    Running = "running",
    Schema = "schema",
    Shadowed = "shadowed",
    Skipped = "skipped",
    Source = "source",
    SpecialFile = "special-file",
    Specification = "specification",
    Stack = "stack",
    StaleCache = "stale-cache",
    Steps = "steps",
    Suspended = "suspended",
    Symlink = "symlink",
    Threads = "threads",
    Time = "time",
    Token = "token",
    TooLarge = "too-large",
    Tool = "tool",
    ToolCache = "tool-cache",
    ToolName = "tool-name",
    Toolchain = "toolchain",
    Tools = "tools",
    Trap = "trap",
    UnknownFile = "unknown-file",
    UnknownSkill = "unknown-skill",
    UnknownTool = "unknown-tool",
    Unreachable = "unreachable",
    Unreadable = "unreadable",
    UntrustedProject = "untrusted-project",
    Unwritable = "unwritable",
    Upstream = "upstream",
    Usage = "usage",
    Version = "version",
    Workflow = "workflow",
    Written = "written",
    Yaml = "yaml",
}
