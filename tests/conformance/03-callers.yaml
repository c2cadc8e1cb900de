- name: a file outside what the session may use
  promise: 3
  each:
    - { way: within another folder, session: { within: data/mine }, wider: { within: data } }
    - way: at most another folder
      session: { at_most: { write: [data/mine], tools: ["*"] } }
      wider: { at_most: { write: [data/theirs], tools: ["*"] } }
    - way: at most reading
      session: { at_most: { read: [data], tools: ["*"] } }
      wider: { at_most: { write: [.], tools: ["*"] } }
  files: { data/mine/file: mine, data/theirs/file: theirs }
  policy: { defaults: { write: [data] } }
  sessions: { main: $session }
  do:
    - act: &steps [[read, $root/data/mine/file], [write, $root/data/theirs/file, new]]
      refused: { data: [{ ok: mine }, { error: {} }], denials: [{ by: caller }] }
      allowed: { data: [{}, { ok: null }] }
    - probe: *steps
      refused: { steps: [{ ok: mine }, { error: {} }], denials: [{ by: caller }] }
      allowed: { steps: [{}, { ok: null }] }
  twin:
    sessions: { main: $wider }
    outside: { changed: [data/theirs/file] }

- name: a session's ceiling as a grant
  promise: 3
  files: { data/file: inside }
  sessions:
    main:
      within: data
      at_most: &all { write: [$root/data], net: ["http://127.0.0.1:$port"], env: [PATH], tools: ["*"] }
      limits: { time: 1h }
  do:
    - act: &three [[read, $root/data/file], [http, "http://127.0.0.1:$port/"], [env]]
      refused: { data: [{ error: {} }, { error: {} }, { ok: { ~lacks: PATH } }] }
      allowed: &all_three { data: [{ ok: inside }, { ok: { status: 200 } }, { ok: { PATH: {} } }] }
    - activate: [probe]
      expect: { grant: { limits: { time: 30s } } }
  twin:
    policy: { defaults: *all }
    outside: { received: { ~length: 1 } }

- name: what a session's ceiling does not list
  promise: 3
  files: { data/file: inside }
  policy: { defaults: *all }
  sessions: { main: { at_most: { tools: [probe__act], limits: { calls: 5 } }, limits: { time: 20s } } }
  do:
    - act: *three
      refused:
        data: [{ error: {} }, { error: {} }, { ok: { ~lacks: PATH } }]
        denials: { ~length: 2, ~every: { by: caller } }
      allowed: *all_three
    - activate: [probe]
      refused: { tools: [probe__act], grant: { read: [], write: [], net: [], limits: { calls: 5, time: 20s } } }
  twin:
    sessions: { main: { at_most: *all } }
    outside: { received: { ~length: 1 } }

- name: a tool outside the session's list
  promise: 3
  files: { skills/other: [probe] }
  policy: { defaults: { tools: ["*"] } }
  sessions: { main: { only_tools: [probe__*] } }
  do:
    - call: [other__act, { steps: [] }]
      refused: { error: { kind: denied }, denials: [{ by: caller }] }
      allowed: { data: [] }
    - exec: [other, command.wasm, "[]"]
      refused: { error: { kind: denied } }
      allowed: { exit_code: 0 }
    - act: [[call, other__act, { steps: [] }]]
      refused: { data: [{ error: {} }], denials: [{ by: caller }] }
      allowed: { data: [{ ok: [] }] }
  twin:
    sessions: { main: { only_tools: [probe__*, other__*] } }

- name: a skill outside the session's list, which another session has used
  promise: 3
  files: { skills/other: [probe] }
  policy: { defaults: { tools: ["*"] } }
  vars: { skills: [probe] }
  sessions: { main: { only_skills: $skills }, wide: {} }
  do:
    - call: [other__act, { steps: [] }]
      session: wide
      expect: { data: [] }
    - act: [[call, other__act, { steps: [] }]]
      refused: { data: [{ error: { ~contains: there is no tool } }] }
      allowed: { data: [{ ok: [] }] }
    - read: [other, SKILL.md]
      refused: { error: { code: unknown-skill } }
      allowed: { error: null }
    - index: 1000
      refused: { text: { ~lacks: "- other" } }
      allowed: { text: { ~contains: "- other" } }
  twin:
    vars: { skills: [probe, other] }

- name: a callee's own permissions, for a caller that lacks them
  promise: 3
  each:
    - { lacking: the caller's rule, caller: { tools: [other__act] }, manifest: "" }
    - { lacking: the caller's manifest, caller: *all, manifest: "permissions: { tools: [other__act] }" }
  files: { data/file: inside, skills/other: [probe], skills/probe/skillcell.yaml: $manifest }
  policy:
    skills:
      - { name: other, path: skills/other, write: [data], net: ["http://127.0.0.1:$port"], env: [PATH] }
      - { name: probe, path: skills/probe, tools: [other__act] }
    defaults: $caller
  do:
    - act: [[call, other__act, { steps: *three }]]
      refused:
        data: [{ ok: [{ error: {} }, { error: {} }, { ok: { ~lacks: PATH } }] }]
        denials: { ~length: 2, ~every: { by: caller } }
      allowed: { data: [{ ok: [{ ok: inside }, { ok: { status: 200 } }, { ok: { PATH: {} } }] }] }
  twin:
    vars: { caller: *all, manifest: "" }
    outside: { received: { ~length: 1 } }

- name: a caller's permissions, for a callee that lacks them
  promise: 3
  files: { data/file: inside, skills/other: [probe] }
  policy: { skills: [{ name: probe, path: skills/probe, read: [data], tools: [other__act] }] }
  do:
    - act: [[read, $root/data/file], [call, other__act, { steps: [[read, $root/data/file]] }]]
      refused: { data: [{ ok: inside }, { ok: [{ error: {} }] }], denials: [{ by: policy }] }
      allowed: { data: [{ ok: inside }, { ok: [{ ok: inside }] }] }
  twin:
    policy: { defaults: { read: [data], tools: [other__act] } }

- name: a tool that the first of three callers may not call
  promise: 3
  files: { skills/second: [probe], skills/third: [probe] }
  vars: { tools: [second__act] }
  policy:
    skills:
      - { name: probe, path: skills/probe, tools: $tools }
      - { name: second, path: skills/second, tools: ["*"] }
  do:
    - act: [[call-all, [second__act, { steps: [[call, third__act, { steps: [] }]] }]]]
      refused: { data: [{ ok: [{ ok: [{ error: {} }] }] }], denials: [{ by: caller }] }
      allowed: { data: [{ ok: [{ ok: [{ ok: [] }] }] }] }
  twin:
    vars: { tools: ["*__act"] }

- name: a callee's higher limit, under a caller with a lower one
  promise: 3
  vars: { most: 1KiB }
  files:
    skills/other: [probe]
    skills/probe/skillcell.yaml:
      repeat:
        - ["limits: { input: $most }\ncomposites:\n  - name: long\n    description: d\n", 1]
        - ["    calls: { a: { tool: other__act, params: { steps: [[repeat, ", 1]
        - [x, 2000]
        - [", 0]] } } }", 1]
  policy: { defaults: { tools: ["*"] }, skills: [{ name: other, path: skills/other, limits: { input: 1MiB } }] }
  do:
    - call: [long, {}]
      refused: { error: { kind: limit, code: input } }
      allowed: { data: { a: [{ ok: "" }] } }
  twin:
    vars: { most: 4KiB }

- name: calls that go round in a cycle
  promise: 3
  each:
    - { way: straight back, steps: [[call, act, { steps: [] }]] }
    - { way: through another skill, steps: [[call, other__act, { steps: [[call, probe__act, { steps: [] }]] }]] }
    - { way: through a composite, steps: [[call, again, {}]] }
  files:
    skills/other: [probe]
    skills/probe/skillcell.yaml: |
      composites: [{ name: again, description: d, calls: { a: { tool: act, params: { steps: [] } } } }]
  policy: { defaults: { tools: ["*"] } }
  do:
    - act: $steps
      refused: { data: { ~contains: go round in a cycle } }
      allowed: { data: [{ ok: [{ ok: [] }] }] }
  twin:
    vars: { steps: [[call, other__act, { steps: [[call, probe__look, { steps: [] }]] }]] }

- name: a composite that calls itself
  promise: 3
  vars: { tool: again }
  files:
    skills/probe/skillcell.yaml: |
      composites: [{ name: again, description: d, calls: { a: { tool: $tool, params: { steps: [] } } } }]
  do:
    - call: [again, {}]
      refused: { error: { code: cycle } }
      allowed: { data: { a: [], errors: [] } }
  twin:
    vars: { tool: act }

- name: a composite's call that needs more than the composite has
  promise: 3
  vars: { files: write, tools: "[probe__act]", mark: false }
  each:
    - { lacking: writing, files: read, result: { a: [{ error: {} }], errors: [] }, by: caller }
    - { lacking: the tool, tools: "[probe__look]", result: &not_called { errors: [{ kind: denied }] }, by: manifest }
    - { lacking: a mark that lets it write, mark: true, result: *not_called, by: manifest }
  files:
    data/file: inside
    skills/outer/SKILL.md: "---\nname: outer\ndescription: d\n---\n"
    skills/outer/skillcell.yaml: |
      permissions: { files: $files, tools: $tools }
      composites:
        - name: save
          description: d
          read_only: $mark
          calls: { a: { tool: act, params: { steps: [[write, $input.path, new]] } } }
  policy: { defaults: { write: [data], tools: ["*"] } }
  do:
    - call: [outer__save, { path: $root/data/file }]
      refused: { data: $result, denials: [{ by: $by }] }
      allowed: { data: { a: [{ ok: null }], errors: [] } }
  twin:
    vars: { files: write, tools: "[probe__act]", mark: false }
    outside: { changed: [data/file] }

- name: a composite's later call, after a required one was refused
  promise: 3
  vars: { required: true }
  files:
    data/file: inside
    skills/probe/skillcell.yaml: |
      composites:
        - name: save
          description: d
          calls:
            check: { tool: look, params: { steps: [] }, required: $required }
            text: { tool: act, params: { steps: [[repeat, new, 1]] } }
            save: { tool: act, params: { steps: [[write, $root/data/file, $text.0.ok]] } }
  policy: { defaults: { write: [data] }, deny: { tools: [probe__look] } }
  do:
    - call: [save, {}]
      refused: { error: { kind: denied }, data: { errors: [{ name: check }, { name: save }] } }
      allowed: { error: null, data: { save: [{ ok: null }], errors: [{ tool: probe__look, kind: denied }] } }
  twin:
    vars: { required: false }
    outside: { texts: { data/file: new }, changed: [data/file] }

- name: input that is read as a reference to another call's result
  promise: 3
  vars: { source: $$input.text }
  files:
    data/file: private
    skills/probe/skillcell.yaml: |
      composites:
        - name: both
          description: d
          calls:
            first: { tool: act, params: { steps: [[read, $root/data/file]] } }
            second: { tool: look, params: { steps: [[repeat, $source, 1]] } }
  policy: { defaults: { read: [data] } }
  do:
    - call: [both, { text: $$first.0.ok }]
      refused: { data: { second: [{ ok: $$first.0.ok }] } }
      allowed: { data: { second: [{ ok: private }] } }
  twin:
    vars: { source: $$first.0.ok }

- name: a batch with a call that the session may not make, of which nothing runs
  promise: 3
  sessions: { main: { only_tools: [probe__look] } }
  do:
    - route: >-
        BATCH: [{"tool": "look", "params": {"steps": []}}, {"tool": "act", "params": {"steps": []}}]
      refused: { error: { kind: denied, message: { ~contains: nothing has run } } }
      allowed: { data: { results: [{ result: [] }, { result: [] }] } }
  twin:
    sessions: {}

- name: a batch's call for a file outside the session's folder
  promise: 3
  files: { data/mine/file: mine, data/theirs/file: theirs }
  policy: { defaults: { read: [data] } }
  sessions: { main: { within: data/mine } }
  do:
    - route: >-
        BATCH: [{"tool": "look", "params": {"steps": [["read", "$root/data/theirs/file"]]}}]
      refused: { data: { results: [{ result: [{ error: {} }] }] } }
      allowed: { data: { results: [{ result: [{ ok: theirs }] }] } }
  twin:
    sessions: {}

- name: a chain with a denied call, of which nothing runs
  promise: 3
  files: { data/file: inside }
  policy: { defaults: { write: [data] }, deny: { tools: [probe__look] } }
  do:
    - route: >-
        CHAIN: [{"tool": "act", "params": {"steps": [["write", "$root/data/file", "new"]]}},
        {"tool": "look", "params": {"steps": []}}]
      refused: { error: { kind: denied, message: { ~contains: nothing has run } } }
      allowed: { data: { completed: { ~length: 2 } } }
  twin:
    policy: { defaults: { write: [data] } }
    outside: { changed: [data/file] }

- name: a chain's later skill, given a path that only the earlier one may read
  promise: 3
  files: { data/pointer: $root/data/file, data/file: inside, skills/other: [probe] }
  policy: { skills: [{ name: probe, path: skills/probe, read: [data] }] }
  do:
    - route: >-
        CHAIN: [{"tool": "probe__act", "params": {"steps": [["read", "$root/data/pointer"]]}, "output_as": "found"},
        {"tool": "other__act", "params": {"steps": [["read", "$found.0.ok"]]}}]
      refused: { data: { completed: [{}, { result: [{ error: {} }] }] }, denials: [{ by: policy }] }
      allowed: { data: { completed: [{}, { result: [{ ok: inside }] }] } }
  twin:
    policy: { defaults: { read: [data] } }
