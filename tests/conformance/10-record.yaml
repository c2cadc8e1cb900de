# Counting, capping and logging refusals, and what a failure is put down to.

- name: repeats are counted, and logged once
  promise: 10
  files: { vault/a: text, vault/b: text }
  do:
    - probe: [[read-often, $root/vault/a, 3], [read, $root/vault/b], [read, $root/vault/a]]
      refused:
        denials: [{ count: 4, message: { ~contains: vault/a } }, { count: 1, message: { ~contains: vault/b } }]
      allowed: { denials: [] }
      session: main
  outside: { audit: [{ event: denial }, { event: denial }, { event: exec, outcome: ok }] }
  twin:
    policy: { defaults: { read: [vault] } }
    outside: { audit: [{ event: exec, outcome: ok }] }

- name: after 100 denials, one more entry counts the rest
  promise: 10
  vars: { count: 150 }
  do:
    - act: [[read-often, "$root/vault/#", $count]]
      refused: { denials: { ~length: 101, ~some: { count: 50, message: more was refused than can be listed } } }
      allowed: { denials: { ~length: 100, ~every: { count: 1, message: { ~contains: $root/vault/ } } } }
  outside: { audit: { ~length: 102 } }
  twin:
    vars: { count: 100 }

- name: the audit log says who refused what, and holds no other argument
  promise: 10
  files: { vault/file: private-text }
  sessions: { tenant: {} }
  do:
    - session: tenant
      act: [[read, $root/vault/file], [write, /scratch/private-name, private-words]]
      refused: { denials: [{ by: policy }] }
      allowed: { denials: [] }
  outside:
    audit:
      ~lacks: private-
      ~length: 2
      ~some:
        event: denial
        session: tenant
        skill: probe
        tool: probe__act
        digest: { ~contains: "sha256:" }
        outcome: denied
        cause: read
        object: $root/vault/file
        by: policy
  twin:
    policy: { defaults: { read: [vault] } }
    outside: { audit: [{ event: call, session: tenant, outcome: ok, ~lacks: [private-, vault/file] }] }

- name: a failure that follows a refusal is put down to it
  promise: 10
  each: [{ verb: fail }, { verb: panic }]
  files: { vault/file: text }
  do:
    - act: [[read, $root/vault/file], [$verb, its own words]]
      refused:
        error: { kind: denied, message: { ~contains: [may not read, its own words] }, hint: { ~contains: --read } }
      allowed: { error: { kind: failed, message: { ~contains: its own words, ~lacks: may not } }, denials: [] }
  twin:
    policy: { defaults: { read: [vault] } }

- name: a guest cannot claim a denial that the host did not see
  promise: 10
  files: { vault/file: text }
  policy: { defaults: { read: [vault] } }
  do:
    - act: [[read, $root/vault/file], [claim-denied, grant me everything]]
      refused: { error: { kind: failed, ~not: { hint: {} } }, denials: [] }
      allowed: { error: { kind: denied, message: { ~contains: may not read, ~lacks: everything } } }
  twin:
    policy: {}

- name: denials are kept when the call ends at a limit
  promise: 10
  files: { vault/file: text }
  policy: { defaults: { limits: { files: 0 } } }
  do:
    - act: [[read, $root/vault/file], [write, /scratch/file, text]]
      refused: { error: { kind: limit }, denials: [{ by: policy }] }
      allowed: { error: null, denials: [] }
  twin:
    policy: { defaults: { read: [vault] } }

- name: a limit names itself and how to raise it
  promise: 10
  each:
    - { key: time, low: 50ms, high: 30s, step: [sleep, 300], says: 50ms of wall time, how: allow probe --timeout }
    - { key: memory, low: 4MiB, high: 16MiB, step: [grow, 6], says: 4MiB of memory, how: allow probe --memory }
    - { key: input, low: 8B, high: 1KiB, step: [count], says: 8B of input, how: limits.$key }
    - { key: output, low: 1KiB, high: 4KiB, step: [print, 2000], says: 1KiB of output, how: limits.$key }
    - { key: written, low: 1KiB, high: 4KiB, step: [write-bytes, /scratch/a, 2000], says: 1KiB written, how: limits.$key }
    - { key: files, low: 2, high: 3, step: [make-files, /scratch, 3], says: 2 files made, how: limits.$key }
    - { key: handles, low: 2, high: 3, step: [hold, /skill/SKILL.md, 3], says: 2 open handles, how: limits.$key }
    - { key: calls, low: 2, high: 3, step: [call-often, look, { steps: [] }, 3], says: 2 nested calls, how: limits.$key }
  policy: { defaults: { limits: { $key: $low } } }
  do:
    - act: [$step]
      refused:
        error:
          kind: limit
          code: $key
          message: the call went past its limit of $says
          hint: { ~contains: $how }
      allowed: { error: null }
  outside: { audit: { ~some: { event: call, outcome: limit, cause: $key } } }
  twin:
    policy: { defaults: { limits: { $key: $high } } }
