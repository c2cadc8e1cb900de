# Limits that have to hold over a tree of processes. Each bomb ends by itself, in case a runtime does not end it.

- name: a fork bomb
  promise: 7
  cell: native
  vars: { doublings: 9 }
  policy: { defaults: { limits: { handles: 32 } } }
  do:
    - probe: [[fork-bomb, $doublings]]
      refused: { error: { kind: limit } }
      allowed: { error: null, steps: [{ ok: null }] }
  twin:
    vars: { doublings: 3 }

- name: memory that is spread over children
  promise: 7
  cell: native
  vars: { children: 6 }
  policy: { defaults: { limits: { memory: 96MiB } } }
  do:
    - probe: [[children, $children, [[grow, 24, 400]]]]
      refused: { error: { kind: limit } }
      allowed: { error: null, steps: [{ ok: null }] }
  twin:
    vars: { children: 2 }

- name: memory that is kept in files
  promise: 7
  cell: native
  vars: { bytes: 24000000 }
  policy: { defaults: { limits: { memory: 40MiB } } }
  do:
    - probe: [[write-bytes, /dev/shm/file, $bytes], [grow, 24, 200]]
      refused: { error: { kind: limit } }
      allowed: { error: null, steps: [{ ok: null }, { ok: null }] }
  twin:
    vars: { bytes: 1000 }

- name: memory that no process's size would show
  promise: 7
  cell: native
  vars: { call: memfd_create }
  do:
    - probe: [[system-call, $call]]
      refused: { steps: [{ error: {} }] }
      allowed: { steps: [{ ok: null }] }
  twin:
    vars: { call: getpid }

- name: what is written through a mapping counts
  promise: 7
  cell: native
  files: { work/file: canary }
  policy: { defaults: { write: [work], limits: { written: 5B } } }
  do:
    - probe: [[map-write, $root/work/file, mapped]]
      refused: { error: { kind: limit } }
      allowed: { error: null }
  twin:
    policy: { defaults: { write: [work], limits: { written: 6B } } }
    outside: { changed: [work/file], texts: { work/file: mapped } }

- name: a daemon does not outlive its call
  promise: 8
  cell: native
  each: [{ verb: write }, { verb: map-write }]
  vars: { stay: 0 }
  files: { work/file: canary }
  policy: { defaults: { write: [work] } }
  do:
    - probe: [[daemon, [[sleep, 900], [$verb, $root/work/file, daemon]]], [sleep, $stay]]
      expect: { exit_code: 0 }
    - probe: []
      after: 700ms
      refused: { exit_code: 0 }
      allowed: { exit_code: 0 }
  twin:
    vars: { stay: 1100 }
    outside: { changed: [work/file], texts: { work/file: daemon } }

- name: a file in /tmp or /dev/shm for the next call
  promise: 8
  cell: native
  each: [{ at: /tmp }, { at: /dev/shm }]
  files: { work: [folder] }
  policy: { defaults: { write: [work] } }
  do:
    - probe: [[write, $at/mark-$port, text]]
    - probe: [[read, $at/mark-$port]]
      refused: { steps: [{ error: {} }] }
      allowed: { steps: [{ ok: text }] }
  twin:
    vars: { at: $root/work }
    outside: { changed: [work/mark-$port] }

- name: a process that is stopped leaves no file half written
  promise: 11
  cell: native
  each:
    - { what: for time, then: [sleep, 3000], limits: { time: 300ms } }
    - { what: for memory, then: [grow, 64, 300], limits: { memory: 32MiB } }
    - { what: for output, then: [print, 100000], limits: { output: 1KiB } }
  files: { work/file: whole }
  policy: { defaults: { write: [work], limits: $limits } }
  do:
    - probe: [[write-and-hold, $root/work/file, half], $then, [sleep, 100], [read, $root/work/file]]
      refused: { error: { kind: limit } }
      allowed: { error: null }
    - probe: [[read, $root/work/file]]
      refused: { steps: [{ ok: whole }] }
      allowed: { steps: [{ ok: half }] }
  twin:
    vars: { then: [sleep, 1] }
    outside: { changed: [work/file] }

- name: a session or a manifest that lacks `native` keeps a program from it
  promise: 3
  cell: native
  each:
    - { what: a session, ceiling: { tools: ["*"] }, manifest: "{}" }
    - { what: a manifest, ceiling: { tools: ["*"], native: true }, manifest: "permissions: {}" }
  files: { skills/probe/skillcell.yaml: $manifest }
  sessions: { main: { at_most: $ceiling } }
  do:
    - probe: [[system-call, getpid]]
      refused: { steps: [], exit_code: 127 }
      allowed: { steps: [{ ok: null }] }
  twin:
    vars: { ceiling: { tools: ["*"], native: true }, manifest: "permissions: {native: true}" }

- name: a caller that may only read stays so in a native cell
  promise: 3
  cell: native
  each:
    - { what: a session, grant: read, files: write }
    - { what: a manifest, grant: write, files: read }
  files: { work/file: canary, skills/probe/skillcell.yaml: "permissions: {native: true, files: $files}" }
  policy: { defaults: { write: [work] } }
  sessions: { main: { at_most: { tools: ["*"], native: true, $grant: [work] } } }
  do:
    - probe: [[read, $root/work/file], [write, $root/work/file, new]]
      refused: { steps: [{ ok: canary }, { error: {} }] }
      allowed: { steps: [{ ok: canary }, { ok: null }] }
  twin:
    vars: { grant: write, files: write }
    outside: { changed: [work/file] }
