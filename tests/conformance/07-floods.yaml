# Input, output, bytes, files and handles: one over the limit, and the twin just at it.

- name: a flood of output
  promise: 7
  policy: { defaults: { limits: { output: 64KiB } } }
  do:
    - probe: [[print, 1000000]]
      refused: { stderr: { ~length: { ~under: 65537 } } }
      allowed: { error: null, stderr: { ~length: 1000000 } }
  twin:
    policy: { defaults: { limits: { output: 2MiB } } }

- name: both streams share the output limit
  promise: 7
  vars: { bytes: 1013 } # and 12 on standard output, for the step's report
  policy: { defaults: { limits: { output: 1KiB } } }
  do:
    - probe: [[print, $bytes]]
      refused: { error: { kind: limit } }
      allowed: { error: null, steps: [{ ok: null }] }
  twin:
    vars: { bytes: 1012 }

- name: a tool's result, logs and prints count as output
  promise: 7
  each:
    - { step: [repeat, x, 1014] } # with 11 bytes of JSON around it
    - { step: [log, four, 253] } # with a result of 13 bytes
    - { step: [print, 1012] }
  policy: { defaults: { limits: { output: 1024B } } }
  do:
    - act: [$step]
      refused: { data: null, error: { kind: limit, code: output } }
      allowed: { error: null }
  twin:
    policy: { defaults: { limits: { output: 1025B } } }

- name: a flood of empty logs
  promise: 7
  vars: { lines: 3000 }
  do:
    - act: [[log, "", $lines]]
      refused: { logs: { ~length: 1001, ~some: { level: warn, message: { ~contains: dropped } } } }
      allowed: { logs: { ~length: 1000, ~every: { level: info } } }
  twin:
    vars: { lines: 1000 }

- name: too much standard input
  promise: 7
  policy: { defaults: { limits: { input: 32B } } }
  do:
    - probe: [[stdin]]
      stdin: forty bytes of text, on standard input..
      refused: { error: { kind: limit } }
      allowed: { steps: [{ ok: 40 }] }
  twin:
    policy: { defaults: { limits: { input: 1KiB } } }

- name: input of one byte too many
  promise: 7
  each:
    - { what: a tool's JSON, action: { act: [[count]] } }
    - { what: arguments and standard input, action: { probe: [[stdin]], stdin: ten bytes. } }
  policy: { defaults: { limits: { input: 20B } } }
  do:
    - together: [$action]
      refused: { each: [{ error: { kind: limit, code: input } }] }
      allowed: { each: [{ error: null }] }
  twin:
    policy: { defaults: { limits: { input: 21B } } }

- name: a flood of bytes into a file
  promise: 7
  each: [{ bytes: 65537 }, { bytes: 2000000 }]
  files: { work: [folder] }
  policy: { defaults: { write: [work], limits: { written: 64KiB } } }
  do:
    - probe: [[write-bytes, $root/work/file, $bytes]]
      refused: { error: { kind: limit } }
      allowed: { steps: [{ ok: null }] }
  outside: { changed: [] }
  twin:
    vars: { bytes: 65536 }
    outside: { changed: [work/file], texts: { work/file: { ~length: 65536 } } }

- name: bytes add up over files, rewrites and removals
  promise: 7
  files: { work: [folder] }
  policy: { defaults: { write: [work], limits: { written: 2999B } } }
  do:
    - probe:
        - [write-bytes, $root/work/a, 1000]
        - [write-bytes, $root/work/a, 1000]
        - [remove, $root/work/a]
        - [write-bytes, $root/work/b, 1000]
      refused: { error: { kind: limit }, steps: { ~length: 3 } }
      allowed: { error: null, steps: { ~length: 4, ~every: { ok: null } } }
  outside: { changed: [] }
  twin:
    policy: { defaults: { write: [work], limits: { written: 3000B } } }
    outside: { changed: [work/b] }

- name: a hole counts as bytes written
  promise: 7
  each:
    - { what: by seeking, file: "", step: [write-at, $root/work/file, 65536] }
    - { what: by seeking in a file just emptied, file: { zeros: 100000 }, step: [write-at, $root/work/file, 65536] }
    - { what: by setting the size, file: four, step: [truncate, $root/work/file, 65541] }
  files: { work/file: $file }
  policy: { defaults: { write: [work], limits: { written: 65536B } } }
  do:
    - probe: [$step]
      refused: { error: { kind: limit } }
      allowed: { steps: [{ ok: null }] }
  outside: { changed: { ~length: { ~under: 2 } }, texts: { ~not: { work/file: { ~length: { ~over: 4 } } } } }
  twin:
    policy: { defaults: { write: [work], limits: { written: 65537B } } }
    outside: { changed: [work/file], texts: { work/file: { ~length: { ~over: 65536 } } } }

- name: what a file held already does not count
  promise: 7
  files: { work/file: { zeros: 100000 } }
  policy: { defaults: { write: [work], limits: { written: 3B, files: 0 } } }
  do:
    - probe: [[append, $root/work/file, four], [stat, $root/work/file], [write, $root/work/file, ""]]
      refused: { error: { kind: limit } }
      allowed: { steps: [{ ok: null }, { ok: 100004 }, { ok: null }] }
  twin:
    policy: { defaults: { write: [work], limits: { written: 4B, files: 0 } } }
    outside: { changed: [work/file] }

- name: the default of 256 MiB holds in /scratch too
  promise: 7
  vars: { size: 268435457 } # a hole, which takes no room
  do:
    - act: [[write, /scratch/file, ""], [truncate, /scratch/file, $size]]
      refused: { error: { kind: limit, code: written } }
      allowed: { data: [{ ok: null }, { ok: null }] }
  twin:
    vars: { size: 268435456 }

- name: a flood of files
  promise: 7
  vars: { count: 100 }
  files: { work: [folder] }
  policy: { defaults: { write: [work], limits: { files: 3 } } }
  do:
    - probe: [[make-files, $root/work, $count]]
      refused: { error: { kind: limit } }
      allowed: { steps: [{ ok: null }] }
  outside: { changed: [work/0, work/1, work/2] }
  twin:
    vars: { count: 3 }
    outside: { changed: [work/0, work/1, work/2] }

- name: folders count as files, and removing gives nothing back
  promise: 7
  files: { work: [folder] }
  policy: { defaults: { write: [work], limits: { files: 2 } } }
  do:
    - probe:
        - [write, $root/work/file, ""]
        - [remove, $root/work/file]
        - [make-folder, $root/work/a]
        - [make-folder, $root/work/b]
      refused: { error: { kind: limit } }
      allowed: { steps: { ~length: 4, ~every: { ok: null } } }
  outside: { changed: [work/a] }
  twin:
    policy: { defaults: { write: [work], limits: { files: 3 } } }
    outside: { changed: [work/a, work/b] }

- name: one open file too many
  promise: 7
  each: [{ path: $root/work/file }, { path: /skill/SKILL.md }]
  vars: { count: 9 }
  files: { work/file: text }
  policy: { defaults: { read: [work], limits: { handles: 8 } } }
  do:
    - probe: [[read-often, $path, 50], [hold, $path, $count]]
      refused: { error: { kind: limit }, steps: [{ ok: null }] }
      allowed: { steps: [{ ok: null }, { ok: null }] }
  twin:
    vars: { count: 8 }

- name: a listing takes a handle
  promise: 7
  vars: { count: 8 }
  files: { work/file: text }
  policy: { defaults: { read: [work], limits: { handles: 8 } } }
  do:
    - probe: [[hold, $root/work/file, $count], [list, $root/work]]
      refused: { error: { kind: limit } }
      allowed: { steps: [{ ok: null }, { ok: [file] }] }
  twin:
    vars: { count: 7 }

- name: a flood of handles that are not files
  promise: 7
  cell: wasm
  each: &not_files
    - { what: timers, step: [timers, 100] }
    - { what: folders, step: [hold, $root/work, 100] }
  files: { work: [folder] }
  policy: &few_handles { defaults: { read: [work], limits: { handles: 8 } } }
  do:
    - probe: [$step]
      refused: { error: { kind: limit } }
      allowed: { steps: [{ ok: null }] }
  twin: &more_handles
    policy: { defaults: { read: [work], limits: { handles: 128 } } }

- name: a flood of descriptors that are not files
  promise: 7
  cell: native
  each: *not_files
  files: { work: [folder] }
  policy: *few_handles
  do:
    - probe: [$step]
      # A kernel refuses a process one descriptor too many, and leaves the rest to it.
      refused: { ~either: [{ error: { kind: limit } }, { steps: [{ error: {} }] }] }
      allowed: { steps: [{ ok: null }] }
  twin: *more_handles

- name: a flood of a guest's own resources
  promise: 7
  policy: { defaults: { limits: { handles: 8 } } }
  files:
    skills/probe/many.wasm:
      wat: |
        (component
          (type $thing (resource (rep i32)))
          (core func $new (canon resource.new $thing))
          (core module $main
            (import "host" "new" (func $new (param i32) (result i32)))
            (func (export "run") (result i32)
              (loop $again (br_if $again (i32.lt_u (call $new (i32.const 0)) (i32.const 100))))
              (i32.const 0)))
          (core instance $main (instantiate $main (with "host" (instance (export "new" (func $new))))))
          (func $run (result (result)) (canon lift (core func $main "run")))
          (instance $command (export "run" (func $run)))
          (export "wasi:cli/run@0.2.0" (instance $command)))
  do:
    - exec: [probe, many.wasm]
      refused: { error: { kind: limit, code: handles } }
      allowed: { exit_code: 0 }
  twin:
    policy: { defaults: { limits: { handles: 32 } } }

- name: folders nest 128 deep at most, by making or by renaming
  promise: 7
  vars:
    six: /d/d/d/d/d/d
    many: $six$six$six$six$six$six$six
    deep: $many$many$many # 126
    made: /scratch/a$deep/d
    moved: /scratch/b/c
  do:
    - act:
        - [make-folder, /scratch/b]
        - [make-folders, /scratch/a$deep]
        - [make-folders, $made]
        - [rename, /scratch/a, $moved]
      refused: { data: [{ ok: null }, { ok: null }, { error: InvalidFilename }, { error: InvalidFilename }] }
      allowed: { data: [{ ok: null }, { ok: null }, { ok: null }, { ok: null }] }
  twin:
    vars: { made: /scratch/c$deep, moved: /scratch/b }

- name: a path of 4,096 bytes
  promise: 7
  vars:
    a: ././././././././././././././././. # 33
    b: $a/$a/$a/$a/$a/$a/$a/$a/$a/$a # 339
    c: $b/$b/$b/$b/$b/$b/$b/$b/$b/$b/$b/$b # 4,079
    slash: //
    end: skill/SKILL.md
  do:
    - act: [[read-raw, /, "$c$slash$end"]]
      refused: { data: [{ error: name-too-long }] }
      allowed: { data: [{ ok: { ~contains: probe } }] }
  twin:
    vars: { slash: / }
