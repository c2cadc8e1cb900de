# A page is 64 KiB. The modules touch little of what they ask for.

- name: a memory that starts a page too large
  promise: 7
  vars: { pages: 17 }
  policy: { defaults: { limits: { memory: 1MiB } } }
  do:
    - module: (memory $pages) (func (export "run") (result i32) (i32.const 0))
      refused: { error: { kind: limit } }
      allowed: { exit_code: 0, error: null }
  twin:
    vars: { pages: 16 }

- name: a memory that grows a page too large
  promise: 7
  vars: { pages: 8 }
  policy: { defaults: { limits: { memory: 1MiB } } }
  do:
    - module: |
        (memory 1)
        (func (export "run") (result i32)
          (drop (memory.grow (i32.const 8)))
          (i32.ne (memory.grow (i32.const $pages)) (i32.const 9)))
      refused: { error: { kind: limit } }
      allowed: { exit_code: 0, error: null }
  twin:
    vars: { pages: 7 }

- name: growth past a memory's own maximum only fails, and costs nothing
  promise: 7
  vars: { most: 101 }
  policy: { defaults: { limits: { memory: 1MiB } } }
  do:
    - module: |
        (memory 1 $most)
        (func (export "run") (result i32) (i32.ne (memory.grow (i32.const 100)) (i32.const -1)))
      session: main
      refused: { error: { code: memory } }
      allowed: { exit_code: 0, error: null }
  twin:
    vars: { most: 100 }

- name: many memories, each within the limit
  promise: 7
  policy: { defaults: { limits: { memory: 1MiB } } }
  do:
    - module: (memory 8) (memory 8) (memory 8) (memory 8) (func (export "run") (result i32) (i32.const 0))
      refused: { error: { kind: limit } }
      allowed: { exit_code: 0, error: null }
  twin:
    policy: { defaults: { limits: { memory: 2MiB } } }

- name: a table counts as memory
  promise: 7
  each:
    - { what: from the start, first: 100000, more: 0 }
    - { what: as it grows, first: 0, more: 100000 }
  policy: { defaults: { limits: { memory: 128KiB } } }
  do:
    - module: |
        (memory 1) (table $first funcref)
        (func (export "run") (result i32) (i32.eq (table.grow (ref.null func) (i32.const $more)) (i32.const -1)))
      refused: { error: { kind: limit } }
      allowed: { exit_code: 0, error: null }
  twin:
    policy: { defaults: { limits: { memory: 8MiB } } }

- name: a guest that fills what it allocates
  promise: 7
  each: [{ verb: grow }, { verb: grow-at-once }]
  policy: { defaults: { limits: { memory: 8MiB } } }
  do:
    - probe: [[$verb, 12, 150]]
      refused: { error: { kind: limit }, steps: [] }
      allowed: { error: null, steps: [{ ok: null }] }
  twin:
    policy: { defaults: { limits: { memory: 32MiB } } }

- name: the default limit is 512 MiB
  promise: 7
  vars: { pages: 8193 }
  files:
    skills/probe/large.wasm:
      module: (memory $pages) (func (export "run") (result i32) (i32.const 0))
  do:
    - exec: [probe, large.wasm]
      refused: { error: { code: memory, message: { ~contains: 512MiB } } }
      allowed: { exit_code: 0 }
  twin:
    vars: { pages: 8192 }

- name: one more than a cell may have, though all are empty
  promise: 7
  each:
    - { what: 17 memories, one: (memory 0), four: $one $one $one $one, all: $four $four $four $four }
    - what: 65 tables
      one: (table 0 funcref)
      four: $one $one $one $one
      sixteen: $four $four $four $four
      all: $sixteen $sixteen $sixteen $sixteen
  files:
    skills/probe/most.wasm: { module: $all (func (export "run") (result i32) (i32.const 0)) }
    skills/probe/more.wasm: { module: $all $one (func (export "run") (result i32) (i32.const 0)) }
  vars: { file: more.wasm }
  do:
    - exec: [probe, $file]
      refused: { error: { kind: limit } }
      allowed: { exit_code: 0 }
  twin:
    vars: { file: most.wasm }

- name: more than 256 instances
  promise: 7
  vars:
    one: (core instance (instantiate 0))
    five: $one $one $one $one $one
    fifty: $five $five $five $five $five $five $five $five $five $five
    more: $one
  files:
    skills/probe/many.wasm:
      wat: |
        (component
          (core module (func (export "run") (result i32) (i32.const 0)))
          $one $fifty $fifty $fifty $fifty $fifty $five $more
          (func $run (result (result)) (canon lift (core func 0 "run")))
          (instance $command (export "run" (func $run)))
          (export "wasi:cli/run@0.2.0" (instance $command)))
  do:
    - exec: [probe, many.wasm]
      refused: { error: { kind: limit } }
      allowed: { exit_code: 0 }
  twin:
    vars: { more: "" }

- name: a guest asks the host for many random bytes
  promise: 7
  vars: { bytes: 1048577 }
  do:
    - act: [[random, $bytes]]
      refused: { error: { kind: limit } }
      allowed: { data: [{ ok: { ~length: 32 } }] }
  twin:
    vars: { bytes: 1048576 }

- name: a guest hands the host a large argument that nothing else counts
  promise: 7
  vars: { bytes: 2097152 }
  policy: { defaults: { limits: { input: 1KiB, output: 1KiB } } }
  files:
    skills/probe/large.wasm:
      wat: |
        (component
          (import "skillcell:skill/host@0.1.0" (instance $host
            (export "progress"
              (func (param "done" f64) (param "total" (option f64)) (param "message" (option string))))))
          (core module $heap (memory (export "memory") 32))
          (core instance $heap (instantiate $heap))
          (core func $progress (canon lower (func $host "progress") (memory (core memory $heap "memory"))))
          (core module $main
            (import "host" "progress" (func $progress (param f64 i32 f64 i32 i32 i32)))
            (func (export "run") (result i32)
              (call $progress (f64.const 0) (i32.const 0) (f64.const 0) (i32.const 1) (i32.const 0) (i32.const $bytes))
              (i32.const 0)))
          (core instance $main (instantiate $main (with "host" (instance (export "progress" (func $progress))))))
          (func $run (result (result)) (canon lift (core func $main "run")))
          (instance $command (export "run" (func $run)))
          (export "wasi:cli/run@0.2.0" (instance $command)))
  do:
    - exec: [probe, large.wasm]
      refused: { error: { kind: limit } }
      allowed: { exit_code: 0 }
  twin:
    vars: { bytes: 1048576 }

- name: a result that is short as text and large once parsed
  promise: 7
  policy: { defaults: { limits: { memory: 1MiB } } }
  files:
    skills/probe/skill.wasm:
      # Its result is `[0,0,…]`, with 100,000 items.
      wat: |
        (component
          (core module $main
            (memory (export "memory") 4)
            (data (i32.const 0) "\00\00\00\00\00\04\00\00\41\0d\03\00")
            (data (i32.const 1024) "[")
            (func (export "allocate") (param i32 i32 i32 i32) (result i32) (i32.const 512))
            (func (export "call") (param i32 i32 i32 i32) (result i32) (local $at i32)
              (loop $again
                (i32.store16 offset=1025 (local.get $at) (i32.const 0x2c30))
                (br_if $again (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 2))) (i32.const 200000))))
              (i32.store8 (i32.const 201024) (i32.const 0x5d))
              (i32.const 0)))
          (core instance $main (instantiate $main))
          (type $cases (variant
            (case "invalid" string) (case "failed" string) (case "denied" string) (case "limit" string)
            (case "other" string)))
          (export $error "error" (type $cases))
          (func $call (param "name" string) (param "input" string) (result (result string (error $error)))
            (canon lift (core func $main "call")
              (memory (core memory $main "memory")) (realloc (core func $main "allocate"))))
          (instance $tools (export "call" (func $call)))
          (export "skillcell:skill/tools@0.1.0" (instance $tools)))
  do:
    - act: []
      refused: { error: { kind: limit, code: memory } }
      allowed: { data: { ~length: 100000 } }
  twin:
    policy: { defaults: { limits: { memory: 16MiB } } }

- name: one session's calls hold at most half of the host's memory
  promise: 7
  vars: { second: main, wait: 1000 }
  total_memory: 32MiB
  policy: { defaults: { limits: { memory: 12MiB } } }
  sessions: { other: {} }
  do:
    - act: []
    - together:
        - { act: [[grow-at-once, 8], [sleep, $wait]] }
        - { act: [[grow-at-once, 8], [sleep, $wait]], session: $second }
      refused: { each: { ~some: { error: { kind: limit, message: { ~contains: this session } } } } }
      allowed: { each: { ~every: { error: null } } }
  twin:
    vars: { second: other, wait: 100 }

- name: all sessions together hold at most the host's memory, and give it back
  promise: 7
  vars: { wait: 1000 }
  total_memory: 32MiB
  policy: { defaults: { limits: { memory: 16MiB } } }
  sessions: { second: {}, third: {} }
  do:
    - act: []
    - together:
        - { act: [[grow-at-once, 12], [sleep, $wait]] }
        - { act: [[grow-at-once, 12], [sleep, $wait]], session: second }
        - { act: [[grow-at-once, 12], [sleep, $wait]], session: third }
      refused: { each: { ~some: { error: { kind: limit, message: { ~contains: this host } } } } }
      allowed: { each: { ~every: { error: null } } }
    - { act: [[grow-at-once, 12]], expect: { error: null } }
    - { act: [[grow-at-once, 12]], expect: { error: null }, session: second }
    - { act: [[grow-at-once, 12]], expect: { error: null }, session: third }
  twin:
    vars: { wait: 50 }
    total_memory: 48MiB

- name: the host's cap holds for a call whose limit the operator has not raised
  promise: 7
  total_memory: 8MiB
  do:
    - act: [[grow, 12]]
      refused: { error: { kind: limit, code: memory } }
      allowed: { error: null }
  twin:
    policy: { defaults: { limits: { memory: 1GiB } } }
