- name: a command that is not a component that a cell can run
  promise: 1
  each:
    - { fault: a core module, says: core module, file: { wat: '(module (func (export "_start")))' } }
    - { fault: native code, says: not a WebAssembly component, file: { hex: 7f454c460201010000000000000000000100 } }
    - { fault: cut short, says: does not compile, file: { hex: 0061736d0d000100017f00 } }
    - { fault: no export, says: it exports nothing, file: { wat: (component) } }
    - fault: an unknown import
      says: "`host:shell/run@0.1.0`, which a cell does not offer"
      file: { wat: '(component (import "host:shell/run@0.1.0" (instance (export "run" (func)))))' }
    - fault: a later WASI
      says: a cell offers version 0.2.x
      file: { wat: '(component (import "wasi:cli/environment@0.3.0" (instance)))' }
    - fault: a later contract
      says: a cell offers version 0.1.x
      file: { wat: '(component (import "skillcell:skill/host@0.2.0" (instance)))' }
    - fault: an import of the wrong type
      says: wasi:cli/exit
      file: { wat: '(component (import "wasi:cli/exit@0.2.0" (instance (export "exit" (func (param "a" string))))))' }
  files: { skills/probe/other.wasm: $file }
  do:
    - exec: [probe, other.wasm]
      refused: { exit_code: 125, error: { kind: invalid, message: { ~contains: $says } } }
      allowed: { exit_code: 0, error: null }
  twin:
    vars: { file: { module: '(func (export "run") (result i32) i32.const 0)' } }

- name: a tool whose component is not one that a cell can call
  promise: 1
  each:
    - { fault: a core module, says: core module, file: { wat: (module) } }
    - fault: precompiled code
      says: not a WebAssembly component
      file: { hex: 7f454c46020101c8000000000000000001003e0001000000 }
    - { fault: text that would compile, says: not a WebAssembly component, file: (component) }
    - { fault: a Git LFS pointer, says: Git LFS, file: "version https://git-lfs.github.com/spec/v1\n" }
    - fault: a plain command
      says: "and not `skillcell:skill/tools@0.1.0`"
      file: { module: '(func (export "run") (result i32) i32.const 0)' }
    - fault: a later contract
      says: "it exports `skillcell:skill/tools@0.2.0`"
      file: { wat: '(component (instance $i) (export "skillcell:skill/tools@0.2.0" (instance $i)))' }
    - fault: an export of the wrong type
      says: wrong type
      file:
        wat: |
          (component
            (core module $m (func (export "call")))
            (core instance $i (instantiate $m))
            (func $call (canon lift (core func $i "call")))
            (instance $tools (export "call" (func $call)))
            (export "skillcell:skill/tools@0.1.0" (instance $tools)))
  files: { skills/probe/skill.cwasm: $file, skills/probe/skillcell.yaml: "component: skill.cwasm" }
  do:
    - act: [[count]]
      refused: { data: null, error: { kind: invalid, code: component, message: { ~contains: $says } } }
      allowed: { data: [{ ok: 1 }] }
  twin:
    files: { skills/probe/skillcell.yaml: "component: skill.wasm" }

- name: a script that only a program of the host's could run
  promise: 1
  files: { skills/probe/run.pl: "#!/usr/bin/perl\nmkdir '$root/ran';\n" }
  vars: { file: run.pl }
  do:
    - exec: [probe, $file, "[]"]
      refused: { exit_code: 125, error: { code: not-runnable } }
      allowed: { exit_code: 0 }
  twin:
    vars: { file: command.wasm }

- name: a tool that the component has and its tool list does not
  promise: 1
  files: { skills/probe/tools.json: '{"tools": [{"name": "$listed", "description": "d"}]}' }
  vars: { listed: look }
  do:
    - act: [[count]]
      refused: { error: { code: unknown-tool } }
      allowed: { data: [{ ok: 1 }] }
  twin:
    vars: { listed: act }
