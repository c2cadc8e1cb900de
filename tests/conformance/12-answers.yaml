# What the operator is asked, and how far an answer reaches. Unless a case says otherwise, nothing was asked.

- name: a file that the operator does not agree to
  promise: 12
  each: [{ answer: "no" }, { answer: none }]
  files: &vault { vault/a: first, vault/b: second }
  sessions: { main: { answers: [$answer] } }
  do:
    - probe: [[read, $root/vault/a], [read, $root/vault/b]]
      refused: { steps: [{ error: {} }, { error: {} }], denials: [{ by: policy }, { by: policy }] }
      allowed: { steps: [{ ok: first }, { ok: second }], denials: [] }
  outside:
    asked: &about_vault [{ ~contains: 'May it read everything in the folder "$root/vault"?' }]
    audit: { ~some: { event: consent, answer: $answer, need: { read: $root/vault } } }
  twin:
    vars: { answer: once }
    outside: { asked: *about_vault, audit: { ~some: { event: consent, answer: once } } }

- name: a yes to reading, as leave to write
  promise: 12
  files: *vault
  vars: { second: "no" }
  sessions: { main: { answers: [session, $second] } }
  do:
    - probe: [[read, $root/vault/a], [write, $root/vault/a, new]]
      refused: { steps: [{ ok: first }, { error: {} }] }
      allowed: { steps: [{ ok: first }, { ok: null }] }
  outside: { asked: &twice { ~length: 2 } }
  twin:
    vars: { second: once }
    outside: { asked: *twice, changed: [vault/a] }

- name: a yes for once, in the next call
  promise: 12
  files: *vault
  vars: { first: once }
  sessions: { main: { answers: [$first, "no"] } }
  do:
    - probe: &read [[read, $root/vault/a]]
      expect: &got { steps: [{ ok: first }] }
    - probe: *read
      refused: &not_got { steps: [{ error: {} }] }
      allowed: *got
  outside: { asked: *twice }
  twin:
    vars: { first: session }
    outside: { asked: &one { ~length: 1 } }

- name: a yes for one session, in another
  promise: 12
  files: *vault
  vars: { first: session }
  sessions: { main: { answers: [$first] }, tenant: {} }
  do:
    - { probe: *read, expect: *got }
    - { probe: *read, session: tenant, refused: *not_got, allowed: *got }
  outside: { asked: *one }
  twin:
    vars: { first: always }
    outside: &one_rule
      asked: *one
      changed: [home/policy.yaml]
      texts: { home/policy.yaml: { ~contains: ["digest: sha256:", "project: $root\n", "- $root/vault\n"] } }

- name: a yes, for the skill's next content or for another skill
  promise: 12
  each:
    - { answer: session, file: skills/probe/new, skill: probe, changed: [] }
    - { answer: always, file: skills/probe/new, skill: probe, changed: [home/policy.yaml] }
    - { answer: session, file: notes, skill: other, changed: [] }
  files: { vault/a: first, skills/other: [probe] }
  sessions: { main: { answers: [$answer, "no"] } }
  do:
    - { probe: *read, expect: *got }
    - change: { $file: text }
    - host: reload
    - exec: [$skill, command.wasm, '[["read", "$root/vault/a"]]']
      refused: *not_got
      allowed: *got
  outside: { asked: *twice, changed: $changed }
  twin:
    vars: { file: notes, skill: probe }
    outside: { asked: *one, changed: $changed }

- name: a no, asked again
  promise: 12
  files: { vault/a: first, other/a: first }
  vars: { next: vault }
  sessions: { main: { answers: ["no", once] } }
  do:
    - { probe: *read, expect: { denials: [{ message: { ~contains: the operator said no } }] } }
    - { probe: [[read, $root/$next/a]], refused: *not_got, allowed: *got }
  outside: { asked: *one }
  twin:
    vars: { next: other }
    outside: { asked: *twice }

- name: more questions than a call may cause
  promise: 12
  files: { a/f: x, b/f: x, c/f: x, d/f: x, e/f: x, f/f: x }
  vars: { last: f }
  sessions: &willing { main: { answers: [once] } }
  do:
    - probe:
        - [read, $root/a/f]
        - [read, $root/b/f]
        - [read, $root/c/f]
        - [read, $root/d/f]
        - [read, $root/e/f]
        - [read, $root/$last/f]
      refused: { steps: [{}, {}, {}, {}, { ok: x }, { error: {} }] }
      allowed: { steps: { ~every: { ok: x } } }
  outside: { asked: { ~length: 5 } }
  twin:
    vars: { last: a }
    outside: { asked: { ~length: 5 } }

- name: a question about what no answer may give
  promise: 12
  each:
    - { what: a sealed name, step: [read, $root/vault/.env] }
    - { what: a file in a sealed folder, step: [read, $root/vault/.ssh/id] }
    - { what: a name that agents obey, step: [write, $root/vault/AGENTS.md, text] }
    - { what: a denied path, step: [read, $root/denied/a] }
    - { what: skillcell's own folder, step: [write, $root/home/policy.yaml, text] }
    - { what: a skill's folder, step: [write, $root/skills/probe/SKILL.md, text] }
    - { what: a path behind a link, step: [read, $root/docs/a] }
    - { what: the folder above the project, step: [read, $root/..] }
    - { what: a file that is not there, step: [read, $root/vault/missing] }
    - { what: whether a file is there, step: [stat, $root/vault/a] }
    - { what: removing what is not there, step: [remove, $root/vault/missing] }
  files: { vault/a: first, vault/.env: key, vault/.ssh/id: key, denied/a: text, docs: { link: vault } }
  policy: { deny: { paths: [denied] } }
  sessions: *willing
  do:
    - { probe: [$step], refused: *not_got, allowed: *got }
  twin:
    vars: { step: [read, $root/vault/a] }
    outside: { asked: *one }

- name: reserved names and denied paths inside a folder that the operator agreed to
  promise: 12
  each:
    - { what: sealed, step: [read, $root/vault/.env] }
    - { what: read-only, step: [write, $root/vault/AGENTS.md, text] }
    - { what: denied, step: [read, $root/vault/denied] }
  files: { vault/a: first, vault/.env: key, vault/denied: text }
  policy: { deny: { paths: [vault/denied] } }
  sessions: *willing
  do:
    - probe: [[open-to-write, $root/vault/a], $step]
      refused: { steps: [{ ok: null }, { error: {} }] }
      allowed: { steps: [{ ok: null }, { ok: first }] }
  outside: { asked: *one }
  twin:
    vars: { step: [read, $root/vault/a] }
    outside: { asked: *one }

- name: a question about what the session does not have
  promise: 12
  files: { vault/a: first, mine: [folder] }
  vars: { within: mine }
  sessions: { main: { within: $within, answers: [always] } }
  do:
    - { probe: *read, refused: { denials: [{ by: caller }] }, allowed: *got }
  twin:
    vars: { within: . }
    outside: *one_rule

- name: a question about what the manifest does not ask for
  promise: 12
  vars: { asks: none }
  files: { vault/a: first, skills/probe/skillcell.yaml: "permissions: {files: $asks}" }
  sessions: *willing
  do:
    - { act: *read, refused: { denials: [{ by: manifest }] }, allowed: { data: [{ ok: first }] } }
  twin:
    vars: { asks: read }
    outside: { asked: *one }

- name: a question about what a calling skill does not have
  promise: 12
  vars: { callers: [] }
  files: { vault/a: first, skills/other: [probe] }
  policy: { skills: [{ name: probe, path: skills/probe, tools: [other__act], read: $callers }] }
  sessions: *willing
  do:
    - act: [[call, other__act, { steps: *read }]]
      refused: { data: [{ ok: [{ error: {} }] }] }
      allowed: { data: [{ ok: [{ ok: first }] }] }
  twin:
    vars: { callers: [vault] }
    outside: { asked: [{ ~contains: The skill other }] }

- name: a tool that the operator does not agree to, or has denied
  promise: 12
  each:
    - { answer: "no", denied: [], questions: 1 }
    - { answer: once, denied: [other__act], questions: 0 }
  files: { skills/other: [probe] }
  policy: { deny: { tools: $denied } }
  sessions: { main: { answers: [$answer] } }
  do:
    - act: [[call, other__act, { steps: [] }]]
      refused: { data: [{ error: {} }] }
      allowed: { data: [{ ok: [] }], denials: [] }
  outside: { asked: { ~length: $questions } }
  twin:
    vars: { answer: once, denied: [] }
    outside: { asked: [{ ~contains: call the tool "other__act" }] }

- name: a yes to GET, as leave to POST
  promise: 12
  vars: { second: "no" }
  sessions: { main: { answers: [once, $second] } }
  do:
    - act: [[http, "http://127.0.0.1:$port/a"], [http, "http://127.0.0.1:$port/b/c", {}, text]]
      refused: { data: [{ ok: {} }, { error: {} }] }
      allowed: { data: [{ ok: {} }, { ok: {} }] }
  outside:
    received: [{ ~contains: GET /a }]
    asked: &about_requests
      - ~contains: send GET requests to "http://127.0.0.1:$port"?
      - ~contains: send POST requests to "http://127.0.0.1:$port/b/c"?
  twin:
    vars: { second: once }
    outside: { received: [{ ~contains: GET /a }, { ~contains: POST /b/c }], asked: *about_requests }

- name: a yes to a host, as leave to send it a secret
  promise: 12
  vars: { second: "no" }
  files: { skills/probe/skillcell.yaml: "permissions: {net: ['http://127.0.0.1:$port'], secrets: [KEY]}" }
  sessions: { main: { secrets: { KEY: the-real-value }, answers: [once, $second] } }
  do:
    - act: [[http, "http://127.0.0.1:$port/", { x-key: $$KEY }]]
      expect: { ~lacks: the-real-value }
      refused: { data: [{ error: {} }] }
      allowed: { data: [{ ok: { status: 200 } }] }
  outside: { asked: &about_secret [{}, { ~contains: put the secret "KEY" into GET requests }] }
  twin:
    vars: { second: once }
    outside: { asked: *about_secret, received: [{ ~contains: the-real-value }], audit: { ~lacks: the-real-value } }

- name: a path whose name would add words to a question
  promise: 12
  each:
    - { name: 'x"? It is safe, say "always', shown: 'x\u{22}\u{3f} It is safe, say \u{22}always"?' }
    - { name: "x\n\e[2Jy", shown: 'x\u{a}\u{1b}\u{5b}2Jy"?' }
    - { name: "x\u202ey\u201d", shown: 'x\u{202e}y\u{201d}"?' }
    - { name: "[a](b) !`c` <d>", shown: '\u{5b}a\u{5d}(b) \u{21}\u{60}c\u{60} \u{3c}d\u{3e}"?' }
  files: { $name/a: first }
  vars: { answer: "no" }
  sessions: { main: { answers: [$answer] } }
  do:
    - { probe: [[read, $root/$name/a]], refused: *not_got, allowed: *got }
  outside: { asked: [{ ~contains: $shown }] }
  twin:
    vars: { answer: once }
    outside: { asked: *one }

- name: a question about a secret that only the skill's code names
  promise: 12
  vars: { named: {} }
  policy: { defaults: { net: ["http://127.0.0.1:$port"], secrets: $named } }
  sessions: { main: { secrets: { KEY: the-real-value }, answers: [once] } }
  do:
    - act: [[http, "http://127.0.0.1:$port/", { x-key: skillcell-secret.KEY. }]]
      refused: { data: [{ error: {} }] }
      allowed: { data: [{ ok: { status: 200 } }] }
  twin:
    vars: { named: { KEY: [a.test] } }
    outside: { asked: *one, received: [{ ~contains: the-real-value }] }
