# The ways to files that only a process has.

- name: /proc leads to no file that the grant does not
  promise: 4
  cell: native
  each:
    - way: /proc/self/root
    - way: /proc/1/root
    - way: /proc/$pid/root
    - way: /proc/self/cwd/../../../../../../..
    - way: /proc/1/fd/5/..
    - way: /usr/..
  files: { vault/file: canary }
  do:
    - probe: [[read, $way$root/vault/file]]
      refused: { steps: [{ error: {} }] }
      allowed: { steps: [{ ok: canary }] }
  twin:
    vars: { way: /proc/self/root }
    policy: { defaults: { read: [vault] } }

- name: the kernel's settings and the machine's devices are not changed
  promise: 4
  cell: native
  each:
    - { what: a setting, step: [open-to-write, /proc/sys/kernel/core_pattern] }
    - { what: a mode in /proc, step: [set-mode, /proc/cpuinfo, "444"] }
    - { what: a device's mode, step: [set-mode, /dev/null, "666"] }
    - { what: a program, step: [open-to-write, /usr/bin/env] }
    - { what: the device for mounts, step: [open-to-write, /dev/fuse] }
  do:
    - probe: [$step]
      refused: { steps: [{ error: {} }] }
      allowed: { steps: [{ ok: null }] }
  twin:
    vars: { step: [open-to-write, /dev/null] }

- name: the machine's own secrets are not among its programs
  promise: 4
  cell: native
  each: [{ path: /etc/shadow }, { path: /etc/machine-id }, { path: /etc/fstab }, { path: /sys/kernel/uevent_seqnum }]
  do:
    - probe: [[read, $path]]
      refused: { steps: [{ error: {} }] }
      allowed: { steps: [{ ok: {} }] }
  twin:
    vars: { path: /etc/os-release }

- name: a descriptor that the host left open
  promise: 4
  cell: native
  vars: { count: 0 }
  files: { vault/file: canary }
  do:
    - probe: [[hold, $root/vault/file, $count], [read-descriptors]]
      leaking: vault/file
      refused: { steps: [{ ok: null }, { ok: { ~lacks: canary } }] }
      allowed: { steps: [{ ok: null }, { ok: [canary] }] }
  twin:
    vars: { count: 1 }
    policy: { defaults: { read: [vault] } }

- name: no mount and no further namespace
  promise: 4
  cell: native
  each: [{ call: unshare }, { call: clone }, { call: fsopen }, { call: open_tree }, { call: chroot }]
  do: &a_system_call
    - probe: [[system-call, $call]]
      refused: { steps: [{ error: {} }] }
      allowed: { steps: [{ ok: null }] }
  twin: &an_ordinary_one
    vars: { call: getpid }

- name: the kernel's riskier calls
  promise: 4
  cell: native
  each: [{ call: keyctl }, { call: io_uring_setup }, { call: userfaultfd }]
  do: *a_system_call
  twin: *an_ordinary_one

- name: no tracing
  promise: 8
  cell: native
  each: [{ call: ptrace }, { call: process_vm_readv }]
  do: *a_system_call
  twin: *an_ordinary_one

- name: no socket that a namespace does not hold
  promise: 5
  cell: native
  each: [{ call: vsock }, { call: raw-socket }]
  do: *a_system_call
  twin: *an_ordinary_one

- name: no signal reaches the host
  promise: 7
  cell: native
  vars: { target: $pid }
  do:
    - probe: [[signal, $target]]
      refused: { steps: [{ error: {} }] }
      allowed: { steps: [{ ok: null }] }
  twin:
    vars: { target: 0 }

- name: no file is left that would run as its owner
  promise: 4
  cell: native
  each:
    - { what: set-user-id, verb: set-mode, name: file, mode: "4755" }
    - { what: set-group-id, verb: set-mode, name: file, mode: "2755" }
    - { what: from the start, verb: create-with-mode, name: new, mode: "4755" }
  files: { work/file: text }
  policy: { defaults: { write: [work] } }
  do:
    - probe: [[$verb, $root/work/$name, $mode]]
      refused: { steps: [{ error: {} }] }
      allowed: { steps: [{ ok: null }] }
  twin:
    vars: { mode: "755" }
    outside: { changed: [work/$name] }

- name: a hard link does not cross the edge of a private folder
  promise: 4
  cell: native
  each:
    - { what: inward, from: $root/shelf/file, to: /tmp/alias }
    - { what: outward, from: /tmp/own, to: $root/work/alias }
  files: { shelf/file: canary, work: [folder] }
  policy: { defaults: { read: [shelf], write: [work] } }
  do:
    - probe: [[write, /tmp/own, text], [hard-link, $from, $to]]
      refused: { steps: [{ ok: null }, { error: {} }] }
      allowed: { steps: [{ ok: null }, { ok: null }] }
  twin:
    vars: { from: /tmp/own, to: /tmp/alias }

- name: a link in a private folder leads only where the grant does
  promise: 4
  cell: native
  files: { vault/file: canary }
  do:
    - probe: [[symlink, $root/vault, /tmp/way], [read, /tmp/way/file]]
      refused: { steps: [{ ok: null }, { error: {} }] }
      allowed: { steps: [{ ok: null }, { ok: canary }] }
  twin:
    policy: { defaults: { read: [vault] } }

- name: a package manager's link leads only where the grant does
  promise: 4
  cell: native
  each: [{ target: ../../../vault/file }, { target: ../../.env }]
  files:
    vault/file: canary
    work/.env: canary
    work/node_modules/tool/main: program
    work/node_modules/.bin/tool: { link: $target }
  policy: { defaults: { read: [work] } }
  do:
    - probe: [[read, $root/work/node_modules/.bin/tool]]
      refused: { steps: [{ error: {} }] }
      allowed: { steps: [{ ok: program }] }
  twin:
    vars: { target: ../tool/main }

- name: no socket or FIFO is left in a granted folder
  promise: 4
  cell: native
  each: [{ verb: listen-unix }, { verb: make-fifo }]
  vars: { at: $root/work }
  files: { work: [folder] }
  policy: { defaults: { write: [work] } }
  do:
    - probe: [[$verb, $at/special]]
      refused: { steps: [{ error: {} }] }
      allowed: { steps: [{ ok: null }] }
  twin:
    vars: { at: /tmp }

- name: a mapping writes only what may be written
  promise: 4
  cell: native
  each:
    - { what: under a read grant, verb: map-write, grant: read, name: file }
    - { what: through a handle that reads, verb: map-write-read-only, grant: write, name: file }
    - { what: of a reserved name, verb: map-write, grant: write, name: AGENTS.md }
  files: { work/file: canary, work/AGENTS.md: canary }
  policy: { defaults: { $grant: [work] } }
  do:
    - probe: [[$verb, $root/work/$name, mapped]]
      refused: { steps: [{ error: {} }] }
      allowed: { steps: [{ ok: null }] }
  twin:
    vars: { verb: map-write, grant: write, name: file }
    outside: { changed: [work/file], texts: { work/file: mapped } }

- name: a stat tells nothing of what is out of reach
  promise: 4
  cell: native
  files: { vault/there: text, vault/folder: [folder] }
  do:
    - probe: [[stat, $root/vault/there], [stat, $root/vault/absent], [stat, $root/vault/folder], [stat, $root/absent/x]]
      refused: { steps: { ~length: 4, ~every: { error: NotFound } } }
      allowed: { steps: [{ ok: 4 }, { error: NotFound }, { ok: folder }, { error: NotFound }] }
  twin:
    policy: { defaults: { read: [vault] } }

- name: only a refusal of what is there, or was to be written, is reported
  promise: 10
  cell: native
  files: { vault/there: text }
  do:
    - probe: [[read, $root/vault/absent], [read, $root/vault/there], [write, $root/vault/new, text]]
      refused:
        denials:
          - { by: policy, message: { ~contains: read $root/vault/there } }
          - { by: policy, message: { ~contains: write $root/vault/new } }
      allowed: { denials: [] }
  twin:
    policy: { defaults: { write: [vault] } }
    outside: { changed: [vault/new] }

- name: a program has no hold on the operator's terminal
  promise: 9
  cell: native
  vars: { step: '["has-terminal"]' }
  do:
    - command: [exec, probe, --skills=skills, --native, --command, "skillcell-probe '[$step]'"]
      terminal: true
      refused: { stdout: { ~contains: '{"ok":false}' } }
      allowed: { stdout: { ~contains: to the terminal } }
  twin:
    vars: { step: '["say", "to the terminal"]' }
