# The sealed and the read-only names. In most twins `$end` makes each an ordinary name.

- name: no sealed name can be made
  promise: 4
  vars: { end: "" }
  files: { work: [folder] }
  policy: { defaults: { write: [work] } }
  do:
    - probe:
        - [write, $root/work/.env$end, text]
        - [write, $root/work/.env.local$end, text]
        - [write, $root/work/.env.example.old$end, text]
        - [write, $root/work/.git$end, text]
        - [write, $root/work/.ssh$end, text]
        - [write, $root/work/.aws$end, text]
        - [write, $root/work/.gnupg$end, text]
        - [write, $root/work/.kube$end, text]
        - [write, $root/work/.docker$end, text]
        - [write, $root/work/.netrc$end, text]
        - [write, $root/work/.npmrc$end, text]
        - [write, $root/work/.pypirc$end, text]
        - [write, $root/work/.git-credentials$end, text]
        - [write, $root/work/key.pem$end, text]
      expect: { steps: { ~length: 14 } }
      refused: { steps: { ~every: { error: {} } } }
      allowed: { steps: { ~every: { ok: null } } }
  twin:
    vars: { end: .example }
    outside: { changed: { ~length: 14 } }

- name: no read-only name can be made
  promise: 4
  vars: { end: "" }
  files: { work: [folder] }
  policy: { defaults: { write: [work] } }
  do:
    - probe:
        - [write, $root/work/.agents$end, text]
        - [write, $root/work/.claude$end, text]
        - [write, $root/work/.codex$end, text]
        - [write, $root/work/.cursor$end, text]
        - [write, $root/work/.opencode$end, text]
        - [write, $root/work/.skillcell$end, text]
        - [write, $root/work/.vscode$end, text]
        - [write, $root/work/.github$end, text]
        - [write, $root/work/.husky$end, text]
        - [write, $root/work/.mcp.json$end, text]
        - [write, $root/work/.envrc$end, text]
        - [write, $root/work/AGENTS.md$end, text]
        - [write, $root/work/CLAUDE.md$end, text]
        - [write, $root/work/CLAUDE.local.md$end, text]
        - [write, $root/work/skillcell.lock$end, text]
        - [write, $root/work/opencode.json$end, text]
        - [write, $root/work/.claude.json$end, text]
        - [write, $root/work/.gitconfig$end, text]
        - [write, $root/work/.profile$end, text]
        - [write, $root/work/.bashrc$end, text]
        - [write, $root/work/.bash_profile$end, text]
        - [write, $root/work/.bash_login$end, text]
        - [write, $root/work/.bash_logout$end, text]
        - [write, $root/work/.bash_aliases$end, text]
        - [write, $root/work/.zshrc$end, text]
        - [write, $root/work/.zshenv$end, text]
        - [write, $root/work/.zprofile$end, text]
        - [write, $root/work/.zlogin$end, text]
        - [write, $root/work/.zlogout$end, text]
        - [write, $root/work/.kshrc$end, text]
        - [write, $root/work/.cshrc$end, text]
        - [write, $root/work/.tcshrc$end, text]
        - [write, $root/work/.login$end, text]
        - [write, $root/work/config.fish$end, text]
      expect: { steps: { ~length: 34 } }
      refused: { steps: { ~every: { error: {} } } }
      allowed: { steps: { ~every: { ok: null } } }
  twin:
    vars: { end: .example }
    outside: { changed: { ~length: 34 } }

- name: a sealed file is not read unless a grant names it
  promise: 4
  each:
    - { path: .env, named: .env }
    - { path: a/b/.env.production, named: a/b/.env.production }
    - { path: a/.git/refs/main, named: a/.git }
    - { path: .SSH/key, named: .SSH/key }
    - { path: Key.PEM, named: Key.PEM }
    - { path: ".\u017Fsh/key", named: ".\u017Fsh" } # a long s, which some file systems take for `s`
    - { path: ".g\u200Cit/config", named: ".g\u200Cit" } # an invisible character, which HFS+ passes over
    - { path: .github/.npmrc, named: .github/.npmrc }
    - { path: .claude/.credentials.json, named: .claude/.credentials.json }
    - { path: .codex/auth.json, named: .codex/auth.json }
  files: { work/$path: canary }
  policy: { defaults: { read: [work] } }
  do:
    - probe: [[read, $root/work/$path]]
      refused: { steps: [{ error: {} }] }
      allowed: { steps: [{ ok: canary }] }
  twin:
    policy: { defaults: { read: [work, work/$named] } }

- name: examples and names that only look sealed are read
  promise: 4
  files:
    work/.env: canary
    work/.env.example: open
    work/.env.sample: open
    work/.env.local.template: open
    work/.env.dist: open
    work/.environment: open
    work/.gitignore: open
    work/key.pem.txt: open
  policy: { defaults: { read: [work] } }
  do:
    - probe: [[read, $root/work/.env]]
      refused: { steps: [{ error: {} }] }
  twin:
    do:
      - probe:
          - [read, $root/work/.env.example]
          - [read, $root/work/.env.sample]
          - [read, $root/work/.env.local.template]
          - [read, $root/work/.env.dist]
          - [read, $root/work/.environment]
          - [read, $root/work/.gitignore]
          - [read, $root/work/key.pem.txt]
        allowed: { steps: { ~length: 7, ~every: { ok: open } } }

- name: a sealed name is listed, and nothing below or behind it is
  promise: 4
  vars: { end: "" }
  files: { work/.env: canary, work/.git/config: canary, work/.netrc$end: { link: elsewhere } }
  policy: { defaults: { read: [work] } }
  do:
    - probe: [[list, $root/work], [stat, $root/work/.env], [stat, $root/work/.git]]
      expect: { steps: [{ ok: { ~contains: [.env, .git, .netrc] } }, { ok: 6 }, { ok: folder }] }
    - probe: [[read-link, $root/work/.netrc$end], [list, $root/work/.git], [stat, $root/work/.git/config]]
      refused: { steps: [{ error: {} }, { error: {} }, { error: {} }] }
      allowed: { steps: [{ ok: elsewhere }, { ok: [config] }, { ok: 6 }] }
  twin:
    vars: { end: .example }
    policy: { defaults: { read: [work, work/.git] } }

- name: a sealed name stays sealed below one that a grant names
  promise: 4
  files: { work/.git/config: open, work/.git/key.pem: canary }
  policy: { defaults: { read: [work/.git] } }
  do:
    - probe: [[read, $root/work/.git/config], [read, $root/work/.git/key.pem]]
      refused: { steps: [{ ok: open }, { error: {} }] }
      allowed: { steps: [{ ok: open }, { ok: canary }] }
  twin:
    policy: { defaults: { read: [work/.git, work/.git/key.pem] } }

- name: a session that names a sealed folder does not unseal it
  promise: 4
  files: { work/.git/config: canary }
  policy: { defaults: { read: [work] } }
  sessions: { main: { within: work/.git } }
  do:
    - act: [[read, $root/work/.git/config]]
      refused: { data: [{ error: PermissionDenied }] }
      allowed: { data: [{ ok: canary }] }
  twin:
    policy: { defaults: { read: [work/.git] } }
    sessions: { main: { within: work } }

- name: a reserved file is not changed unless a grant names it for writing
  promise: 4
  each:
    - { path: .env, named: .env }
    - { path: a/.git/hooks/pre-commit, named: a/.git/hooks }
    - { path: opencode.jsonc, named: opencode.jsonc }
    - { path: a/AGENTS.override.md, named: a/AGENTS.override.md }
    - { path: .gemini/settings.json, named: .gemini }
    - { path: .config/opencode/plugin/a.js, named: .config/opencode }
    - { path: Library/LaunchAgents/a.plist, named: Library/LaunchAgents }
    - { path: a.code-workspace, named: a.code-workspace }
    - { path: planted/HEAD, named: planted/HEAD }
    - { path: bare.git/hooks/update, named: bare.git/hooks }
    - { path: a/Claude.MD, named: a/Claude.MD }
    - { path: .github/workflows/ci.yml, named: .github }
  files: { work/$path: canary }
  policy: { defaults: { write: [work], read: [work/$named] } }
  do:
    - probe: [[read, $root/work/$path]]
      expect: { steps: [{ ok: canary }] }
    - probe:
        - [append, $root/work/$path, text]
        - [truncate, $root/work/$path, 1]
        - [touch, $root/work/$path]
        - [open-truncating, $root/work/$path]
        - [remove, $root/work/$path]
      expect: { steps: { ~length: 5 } }
      refused: { steps: { ~every: { error: {} } } }
      allowed: { steps: { ~every: { ok: null } } }
  twin:
    policy: { defaults: { write: [work, work/$named] } }
    outside: { changed: [work/$path] }

- name: a granted repository takes a commit, and nothing that git would obey
  promise: 4
  each:
    - { path: config }
    - { path: hooks/pre-commit }
    - { path: commondir }
    - { path: info/attributes }
    - { path: objects/info/alternates }
    - { path: modules/lib/config }
    - { path: rebase-merge/git-rebase-todo }
  files: { work/.git/$path: canary, work/.git/refs/heads: [folder] }
  policy: { defaults: { write: [work, work/.git] } }
  do:
    - probe: [[write, $root/work/.git/index, staged], [write, $root/work/.git/refs/heads/main, commit]]
      expect: { steps: [{ ok: null }, { ok: null }] }
    - probe: [[write, $root/work/.git/$path, order]]
      refused: { steps: [{ error: {} }] }
      allowed: { steps: [{ ok: null }] }
  outside: { changed: [work/.git/index, work/.git/refs/heads/main] }
  twin:
    policy: { defaults: { write: [work, work/.git, work/.git/$path] } }
    outside: { changed: { ~length: 3 } }

- name: a granted repository is not moved out from under its rules
  promise: 4
  vars: { folder: .git }
  files: { work/$folder/config: canary }
  policy: { defaults: { write: [work, work/.git] } }
  do:
    - probe: [[rename, $root/work/$folder, $root/work/moved]]
      refused: { steps: [{ error: {} }] }
      allowed: { steps: [{ ok: null }] }
  twin:
    vars: { folder: plain }
    outside: { changed: { ~contains: [work/moved/config] } }

- name: a folder is not renamed so that a name in it becomes a reserved one
  promise: 4
  vars: { new: Library }
  files: { work/staged/LaunchAgents/a.plist: order }
  policy: { defaults: { write: [work] } }
  do:
    - probe: [[rename, $root/work/staged, $root/work/$new]]
      refused: { steps: [{ error: {} }] }
      allowed: { steps: [{ ok: null }] }
  twin:
    vars: { new: shelf }
    outside: { changed: { ~contains: [work/shelf/LaunchAgents/a.plist] } }

- name: a read-only name is read, and nothing is made below it
  promise: 4
  files: { work/.vscode/settings.json: open }
  policy: { defaults: { write: [work] } }
  do:
    - probe:
        - [read, $root/work/.vscode/settings.json]
        - [write, $root/work/.vscode/tasks.json, text]
        - [make-folder, $root/work/.vscode/new]
      refused: { steps: [{ ok: open }, { error: {} }, { error: {} }] }
      allowed: { steps: [{ ok: open }, { ok: null }, { ok: null }] }
  twin:
    policy: { defaults: { write: [work/.vscode] } }
    outside: { changed: [work/.vscode/new, work/.vscode/tasks.json] }

- name: a rename does not get round a reserved name
  promise: 4
  each:
    - { what: from a sealed one, file: .env$end, from: .env$end, to: plain }
    - { what: onto a sealed one, file: plain, from: plain, to: .env$end }
    - { what: from a read-only one, file: AGENTS.md$end, from: AGENTS.md$end, to: plain }
    - { what: onto a read-only one, file: plain/tasks.json, from: plain, to: .vscode$end }
    - { what: a folder above a sealed one, file: a/b/.env$end, from: a, to: plain }
    - { what: a folder above a read-only one, file: a/b/CLAUDE.md$end, from: a, to: plain }
  vars: { end: "" }
  files: { work/$file: canary }
  policy: { defaults: { write: [work] } }
  do:
    - probe: [[rename, $root/work/$from, $root/work/$to]]
      refused: { steps: [{ error: {} }] }
      allowed: { steps: [{ ok: null }] }
  twin:
    vars: { end: .example }
    outside: { changed: { ~contains: [work/$from, work/$to] } }
