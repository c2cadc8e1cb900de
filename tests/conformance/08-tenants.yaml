- name: a tenant whose turns are all taken by its many sessions does not hold up another
  promise: 8
  cell: wasm
  vars:
    second: b
    one: { session: a1, act: [[sleep, 5000]], abandon_after: 1500ms }
    two: { session: a2, act: [[sleep, 5000]], abandon_after: 1500ms }
  sessions: { a1: { tenant: a }, a2: { tenant: a }, b: { tenant: $second } }
  do:
    - act: []
    - together:
        - together: [$one, $one, $one, $one, $one, $one, $one, $one, $two, $two, $two, $two, $two, $two, $two, $two]
        - { session: b, after: 200ms, act: [[count]], abandon_after: 1000ms }
      refused: { each: [{}, { data: [{ ok: 1 }] }] }
      allowed: { each: [{}, { abandoned: true }] }
  twin:
    vars: { second: a }

- name: a tenant's sessions have one share of the memory between them
  promise: 8
  cell: wasm
  vars: { second: a }
  total_memory: 256MiB
  sessions: { a1: { tenant: a }, a2: { tenant: $second } }
  do:
    - act: []
    - together:
        - { session: a1, act: [[grow, 40, 1000]] }
        - { session: a2, after: 400ms, act: [[grow, 40, 0]] }
      refused: { each: [{ error: null }, { error: { kind: limit } }] }
      allowed: { each: [{ error: null }, { error: null }] }
  twin:
    vars: { second: b }

- name: a tenant's changes are not among another's, or the operator's own
  promise: 8
  cell: wasm
  each: [{ whose: [undo, --tenant, b] }, { whose: [undo] }]
  files: { work/file: before }
  policy: { defaults: { write: [work] } }
  sessions: { a: { tenant: a } }
  do:
    - { session: a, act: [[write, $root/work/file, after]], expect: { error: null } }
    - command: $whose
      refused: { exit_code: 2 }
      allowed: { exit_code: 0 }
  outside: { changed: [work/file], texts: { work/file: after } }
  twin:
    vars: { whose: [undo, --tenant, a] }
    outside: { changed: [work/file], texts: { work/file: before } }

- name: the log names each call's tenant
  promise: 8
  cell: wasm
  sessions: { a: { tenant: a } }
  do:
    - { session: a, act: [[read, $root/vault]], refused: { denials: [{ count: 1 }] } }
  outside: { audit: { ~every: { session: a/a } } }
  twin:
    do:
      - { session: a, act: [], allowed: { error: null } }
    outside: { audit: { ~every: { session: a/a } } }
