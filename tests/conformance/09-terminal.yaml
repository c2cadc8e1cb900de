- name: escapes in every field of a bundle, on a terminal
  promise: 9
  vars: { written: 'a\u001b[2J\u009b\u202eb', raw: "a\u202eb", shown: '\u202eb' }
  each:
    - command: [list, --skills, skills]
    - command: [list, --json, --skills, skills]
    - command: [info, notes, --skills, skills]
    - command: [info, notes, --json, --skills, skills]
    - command: [inspect, notes, --skills, skills]
    - command: [validate, --skills, skills]
    - command: [search, notes, --skills, skills]
    - { command: [index, --skills, skills], shown: "a[2Jb" }
    - { command: [activate, notes, --skills, skills], shown: "a[2Jb" }
    - command: [activate, notes, --json, --skills, skills]
    - { command: [prompt, /notes, --skills, skills], shown: "a[2Jb" }
  files:
    skills/probe: null
    skills/notes/SKILL.md: |
      ---
      name: notes
      description: "$written"
      license: "$written"
      compatibility: "$written"
      category: "$written"
      argument-hint: "$written"
      when_to_use: "$written"
      tags: ["$written"]
      aliases: ["$written"]
      triggers: ["$written"]
      examples: ["$written"]
      paths: ["$written"]
      allowed-tools: Bash($raw)
      "$written": a
      "$written": b
      ---
      $raw
    skills/notes/$raw: $raw
    skills/notes/skillcell.yaml: |
      composites: [{ name: c, description: "$written", label: "$written", calls: { a: { tool: "$written" } } }]
  do:
    - command: $command
      terminal: true
      expect: { exit_code: 0, stdout: &inert { ~lacks: ["\e", "\x9b", "\u202e"] } }
      refused: { stdout: { ~contains: $shown } }
      allowed: { stdout: { ~contains: $raw } }
  twin:
    vars: { written: &writing "👩\u200d💻می\u200cشودक्\u200dष葛\U000e0100", raw: *writing }

- name: escapes in the reason why a bundle is refused, on a terminal
  promise: 9
  vars: { text: "a\e[2J\u202eb", written: 'a\e[2J\u202eb' }
  each:
    - { place: its folder's name, files: { skills/$text/SKILL.md: "" } }
    - { place: its name, files: { skills/probe/SKILL.md: "---\nname: \"$written\"\ndescription: d\n---\n" } }
    - { place: a file's name, files: { skills/probe/$text: { link: SKILL.md } } }
    - { place: a link's target, files: { skills/probe/link: { link: $text } } }
    - { place: a manifest's key, files: { skills/probe/skillcell.yaml: '"$written": a' } }
  files: $files
  do:
    - command: [inspect, ./skills/probe, --skills, skills]
      terminal: true
      expect: { stdout: *inert }
    - command: [install, ./skills]
      terminal: true
      expect: { stdout: *inert }
      refused: { stdout: { ~contains: 'a\u001b[2J\u202eb' } }
      allowed: { stdout: { ~contains: $text } }
  twin:
    vars: { text: *writing, written: *writing }

- name: a new line in a skill's text that would pass for one of ours
  promise: 9
  vars: { written: 'a\rforged\nforged' }
  each:
    - { command: [list, --skills, skills], shown: "a forged forged" }
    - { command: [info, notes, --skills, skills], shown: "a forged forged" }
    - { command: [inspect, notes, --skills, skills], shown: 'a\u000dforged forged' }
    - { command: [call, notes__c, --skills, skills], shown: "a\\u000dforged\r\n    forged" }
  files:
    skills/notes/SKILL.md: "---\nname: notes\ndescription: \"$written\"\n---\n"
    skills/notes/skillcell.yaml: 'composites: [{ name: c, description: d, calls: { a: { tool: "$written" } } }]'
  do:
    - command: $command
      terminal: true
      refused: { stdout: { ~contains: $shown, ~lacks: ["\nforged", "\rforged"] } }
      allowed: { stdout: { ~contains: a honest } }
  twin:
    vars: { written: a honest }

- name: escapes in a tool's result, which only a pipe gets as they are
  promise: 9
  vars: { terminal: true, input: "{\"\x9bkey\":\"a\u202eb\U000e0041\"}" }
  files:
    skills/probe/tools.json: '{"tools": [{"name": "echo", "description": "d"}]}'
    skills/probe/skill.wasm:
      wat: |
        (component
          (core module $m
            (memory (export "memory") 1)
            (func (export "realloc") (param i32 i32 i32 i32) (result i32) i32.const 1024)
            (func (export "call") (param i32 i32 i32 i32) (result i32)
              (i32.store (i32.const 4) (local.get 2))
              (i32.store (i32.const 8) (local.get 3))
              i32.const 0))
          (core instance $i (instantiate $m))
          (type $cases (variant (case "invalid" string) (case "failed" string) (case "denied" string)
            (case "limit" string) (case "other" string)))
          (export $error "error" (type $cases))
          (func $call (param "name" string) (param "input" string) (result (result string (error $error)))
            (canon lift (core func $i "call") (memory (core memory $i "memory")) (realloc (core func $i "realloc"))))
          (instance $tools (export "call" (func $call)))
          (export "skillcell:skill/tools@0.1.0" (instance $tools)))
  do:
    - command: [call, echo, $input, --skills, skills]
      terminal: $terminal
      refused: { stdout: { ~contains: '"\u009bkey": "a\u202eb\udb40\udc41"' } }
      allowed: { stdout: "$input\n" }
  twin:
    vars: { terminal: false }

- name: escapes that a program writes, which only a pipe gets as they are
  promise: 9
  vars: { terminal: true }
  each: [{ stream: stdout }, { stream: stderr }]
  files:
    # The direction override, e2 80 ae, is split between two writes.
    skills/probe/print.wasm:
      wat: |
        (component
          (import "wasi:io/error@0.2.0" (instance $errors (export "error" (type (sub resource)))))
          (alias export $errors "error" (type $error))
          (import "wasi:io/streams@0.2.0" (instance $streams
            (export "output-stream" (type $out (sub resource)))
            (export "error" (type $cause (eq $error)))
            (type $cases (variant (case "last-operation-failed" (own $cause)) (case "closed")))
            (export "stream-error" (type $fault (eq $cases)))
            (export "[method]output-stream.blocking-write-and-flush"
              (func (param "self" (borrow $out)) (param "contents" (list u8)) (result (result (error $fault)))))))
          (alias export $streams "output-stream" (type $output))
          (import "wasi:cli/$stream@0.2.0" (instance $cli
            (export "output-stream" (type $out (eq $output)))
            (export "get-$stream" (func (result (own $out))))))
          (core module $data
            (memory (export "memory") 1)
            (data (i32.const 16) "a\1b[2J\0d\e2\80\aeb\0d\0a"))
          (core instance $data (instantiate $data))
          (alias core export $data "memory" (core memory $memory))
          (core func $get (canon lower (func $cli "get-$stream")))
          (core func $write
            (canon lower (func $streams "[method]output-stream.blocking-write-and-flush") (memory $memory)))
          (core module $m
            (import "host" "get" (func $get (result i32)))
            (import "host" "write" (func $write (param i32 i32 i32 i32)))
            (func (export "run") (result i32)
              (call $write (call $get) (i32.const 16) (i32.const 7) (i32.const 0))
              (call $write (call $get) (i32.const 23) (i32.const 5) (i32.const 0))
              i32.const 0))
          (core instance $i
            (instantiate $m (with "host" (instance (export "get" (func $get)) (export "write" (func $write))))))
          (func $run (result (result)) (canon lift (core func $i "run")))
          (instance $command (export "run" (func $run)))
          (export "wasi:cli/run@0.2.0" (instance $command)))
  do:
    - command: [exec, probe, print.wasm, --skills, skills]
      terminal: $terminal
      refused: { stdout: "a\\u001b[2J\\u000d\\u202eb\r\r\n" }
      allowed: { $stream: "a\e[2J\r\u202eb\r\n" }
  twin:
    vars: { terminal: false }

- name: a refused path that would add a line to a denial, or a command to its hint
  promise: 9
  each: [{ name: "a\nhint: b", shown: "a hint: b" }, { name: "a`b`", shown: "a`b`" }]
  files: { $name: text }
  do:
    - act: [[read, $root/$name]]
      refused: { denials: [{ message: { ~contains: $shown }, hint: only `--read` with that value would allow it }] }
      allowed: { denials: [{ hint: { ~contains: "--read '$root/a b;c'`" } }] }
  twin:
    vars: { name: a b;c }
