# What a call does to granted files is listed, is not left half done, and can be undone.

- name: a file that a limit cuts short is as it was
  promise: 11
  files: { out/file: old }
  policy: { defaults: { write: [out], limits: { written: 64KiB } } }
  do:
    - act: [[write-bytes, $root/out/file, 100000]]
      refused: { error: { kind: limit }, changes: [] }
      allowed: { error: null, changes: [{ path: $root/out/file, kind: changed }] }
  twin:
    policy: { defaults: { write: [out] } }
    outside: { changed: [out/file] }

- name: a file that was finished before a stop stays, and is listed
  promise: 11
  files: { out: [folder] }
  policy: { defaults: { write: [out], limits: { written: 64KiB } } }
  do:
    - act: [[write, $root/out/a, whole], [write-bytes, $root/out/b, 100000]]
      refused: { error: { kind: limit }, changes: [{ path: $root/out/a, kind: created }] }
      allowed: { error: null, changes: [{ path: $root/out/a }, { path: $root/out/b }] }
  outside: { changed: [out/a], texts: { out/a: whole } }
  twin:
    policy: { defaults: { write: [out] } }
    outside: { changed: [out/a, out/b] }

- name: a change whose old content cannot be kept is refused
  promise: 11
  each: [{ verb: write }, { verb: remove }]
  files: { out/file: { zeros: 100000 } }
  policy: { defaults: { write: [out] }, changes: { size: 64KiB } }
  do:
    - act: [[$verb, $root/out/file, new]]
      refused: { changes: [], denials: [{ hint: { ~contains: changes.size } }] }
      allowed: { changes: [{ path: $root/out/file }], denials: [] }
  twin:
    policy: { defaults: { write: [out] } }
    outside: { changed: [out/file] }

- name: undoing does not overwrite a later edit
  promise: 11
  vars: { edit: { out/file: the user's own } }
  files: { out/file: old }
  policy: { defaults: { write: [out] } }
  do:
    - act: [[write, $root/out/file, rewritten]]
    - change: $edit
    - command: [undo]
      refused: { exit_code: 1, stderr: { ~contains: changed since } }
      allowed: { exit_code: 0 }
  outside: { changed: [out/file], texts: { out/file: the user's own } }
  twin:
    vars: { edit: {} }
    outside: { changed: [out/file], texts: { out/file: old } }
