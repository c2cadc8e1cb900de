//! The reserved names, in lower case. `docs/reserved.md` shows the same lists, and a test holds the two together.

/// Sealed, and left out of bundles too. A new entry here would change the digests of pinned bundles.
pub(super) const CREDENTIALS: &[&str] =
    &[".env", ".git", ".ssh", ".aws", ".gnupg", ".kube", ".docker", ".netrc", ".npmrc", ".pypirc", ".git-credentials"];

/// The endings of a `.env.*` that holds no real values.
pub(super) const EXAMPLES: &[&str] = &[".example", ".sample", ".template", ".dist"];

/// Where agents and other tools keep their own logins.
#[rustfmt::skip]
pub(super) const SEALED: &[&str] = &[
    ".claude.json", ".credentials.json", "oauth_creds.json", "mcp-auth.json", "mcp-oauth-tokens.json", ".mcp-auth",
    ".azure", ".boto", ".s3cmd", ".pgpass", ".my.cnf", ".vault-token", ".password-store", ".terraformrc",
    ".bash_history", ".zsh_history",
];

/// Sealed inside a folder of the first name.
#[rustfmt::skip]
pub(super) const SEALED_IN: &[(&str, &str)] = &[
    (".codex", "auth.json"), ("opencode", "auth.json"), (".config", "gh"), (".config", "gcloud"),
    (".config", "github-copilot"), (".cargo", "credentials"), (".cargo", "credentials.toml"), ("library", "keychains"),
];

/// What other programs load from a project or a home folder, and then run or obey.
#[rustfmt::skip]
pub(super) const READ_ONLY: &[&str] = &[
    // Agents' folders.
    ".agent", ".agents", ".aiassistant", ".amazonq", ".amp", ".antigravity", ".augment", ".claude", ".claude-plugin",
    ".cline", ".codeium", ".codex", ".continue", ".copilot", ".crush", ".cursor", ".devin", ".factory", ".gemini",
    ".goose", ".junie", ".kilo", ".kilocode", ".kiro", ".opencode", ".openhands", ".pi", ".qwen", ".roo", ".skillcell",
    ".trae", ".warp", ".windsurf",
    // Agents' instructions.
    "agent.md", "agents.md", "agents.override.md", "amazonq.md", "claude.md", "claude.local.md", "crush.md",
    "crush.local.md", "gemini.md", "qwen.md", "qwen.local.md", "warp.md", ".augment-guidelines", ".cursorrules",
    ".goosehints", ".rules", ".windsurfrules",
    // Agents' settings, and their lists of what not to read.
    ".mcp.json", "opencode.json", "opencode.jsonc", "kilo.json", "kilo.jsonc", "crush.json", ".crush.json", "crushrc",
    ".crushrc", ".continuerc.json", ".roomodes", ".kilocodemodes", "skillcell.lock", ".aiignore", ".augmentignore",
    ".clineignore", ".codeiumignore", ".continueignore", ".cursorignore", ".geminiignore", ".kilocodeignore",
    ".kiroignore", ".qwenignore", ".rooignore", ".windsurfignore",
    // Editors.
    ".vscode", ".vscode-server", ".vscode-insiders", ".cursor-server", ".devcontainer", ".devcontainer.json", ".idea",
    ".zed", ".helix", ".vim", ".vimrc", ".gvimrc", ".exrc", ".nvimrc", ".nvim.lua", ".lazy.lua", ".emacs", ".emacs.d",
    ".dir-locals.el", ".dir-locals-2.el",
    // Git, and what installs its hooks.
    ".gitconfig", ".gitmodules", ".github", ".githooks", ".husky", ".pre-commit-config.yaml", ".lefthook",
    ".lefthook-local",
    // Shells, and what they load on entering a folder.
    ".profile", ".bashrc", ".bashrc.d", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".zshrc",
    ".zshenv", ".zprofile", ".zlogin", ".zlogout", ".oh-my-zsh", ".kshrc", ".cshrc", ".tcshrc", ".login", ".logout",
    "config.fish", ".inputrc", ".tmux.conf", ".envrc", ".direnv", ".mise", ".tool-versions",
    // The settings, programs and start-up entries of a home folder.
    ".config", ".local", ".cargo", ".xinitrc", ".xprofile", ".xsession", ".xsessionrc",
];

/// Read-only inside a folder of the first name.
#[rustfmt::skip]
pub(super) const READ_ONLY_IN: &[(&str, &str)] = &[
    ("library", "application support"), ("library", "launchagents"), ("library", "preferences"), ("documents", "cline"),
];

/// Read-only if a name has the first as its start and the second as its end.
#[rustfmt::skip]
pub(super) const READ_ONLY_LIKE: &[(&str, &str)] = &[
    (".aider", ""), (".clinerules", ""), (".roorules", ""), ("", ".code-workspace"), ("", ".sublime-project"),
    ("", ".zwc"), ("mise.", "toml"), (".mise.", "toml"), (".lefthook.", ""), (".lefthook-local.", ""),
    ("lefthook", ".yml"), ("lefthook", ".yaml"), ("lefthook", ".toml"), ("lefthook", ".json"), ("lefthook", ".jsonc"),
];
