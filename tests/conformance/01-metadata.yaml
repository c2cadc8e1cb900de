- name: a name that is not lowercase groups joined by hyphens
  promise: 1
  each:
    - name: Notes
    - name: my_notes
    - name: my--notes
    - name: -notes
    - name: notes-
    - name: my.notes
    - name: "n\u043etes"
    - name: a2345678901234567890123456789012345678901234567890123456789012345
  files:
    skills/$name/SKILL.md: "---\nname: $name\ndescription: Take notes.\ntriggers: [minutes]\n---\nThe body."
  do:
    - activate: [$name]
      refused: { error: { code: unknown-skill } }
      allowed: { text: { ~contains: The body. } }
    - prompt: Take the minutes.
      refused: { text: Take the minutes., skills: [] }
      allowed: { text: { ~contains: The body. } }
    - index: 1000
      refused: { text: { ~lacks: Take notes. } }
      allowed: { text: { ~contains: Take notes. } }
  twin:
    vars: { name: a-34567890123456789012345678901234567890123456789012345678901234 }

- name: a SKILL.md that is invalid
  promise: 1
  each:
    - { fault: a name that is a path, code: name, file: "---\nname: ../notes\ndescription: d\n---\nThe body." }
    - { fault: no name, code: name, file: "---\ndescription: d\n---\nThe body." }
    - { fault: another skill's name, code: name-mismatch, file: "---\nname: probe\ndescription: d\n---\nThe body." }
    - { fault: no description, code: description, file: "---\nname: notes\n---\nThe body." }
    - { fault: a blank description, code: description, file: "---\nname: notes\ndescription: ' '\n---\nThe body." }
    - { fault: two names, code: duplicate-key, file: "---\nname: notes\nname: probe\ndescription: d\n---\nThe body." }
    - fault: two descriptions
      code: duplicate-key
      file: "---\nname: notes\ndescription: d\ndescription: e\n---\nThe body."
    - { fault: no frontmatter, code: no-frontmatter, file: "The body.\n---\nname: notes\ndescription: d\n---\n" }
    - { fault: no closing fence, code: no-frontmatter, file: "---\nname: notes\ndescription: d\nThe body." }
    - { fault: text before the keys, code: yaml, file: "---\nwords\nname: notes\ndescription: d\n---\nThe body." }
    - { fault: not UTF-8, code: encoding, file: { hex: 2d2d2d0a6e616d653a206e6f7465730aff0a2d2d2d0a } }
    - { fault: UTF-16 with no mark, code: encoding, file: { hex: 2d002d002d000a00 } }
    - { fault: big-endian UTF-16 with no mark, code: encoding, file: { hex: 002d002d002d000a } }
    - { fault: a FIFO, code: special-file, file: [fifo] }
    - { fault: a link, code: symlink, file: { link: $root/elsewhere.md } }
  files:
    skills/notes/SKILL.md: $file
    elsewhere.md: &valid "---\nname: notes\ndescription: d\n---\nThe body."
  do: &left_out
    - activate: [notes]
      refused: { error: { code: unknown-skill } }
      allowed: { text: { ~contains: The body. } }
    - command: [list, --json, --skills, skills]
      refused: { stdout: { ~contains: '"code":"$code"' } }
      allowed: { stdout: { ~contains: '"skipped":[]' } }
  twin:
    vars: { file: *valid }

- name: a permission in the frontmatter that could be read two ways
  promise: 1
  each:
    - { line: "allowed-tools: [Read", code: permission-field }
    - { line: "allowed-tools: Bash(git", code: permission-field }
    - { line: "allowed-tools: Read)", code: permission-field }
    - { line: "allowed-tools: Read $", code: permission-field }
    - { line: "allowed-tools: { Read: true }", code: permission-field }
    - { line: "allowed-tools:", code: permission-field }
    - { line: "allowed-tools: Read\nallowed-tools: Bash", code: duplicate-key }
    - { line: "disable-model-invocation: maybe", code: permission-field }
    - { line: "user-invocable: [false]", code: permission-field }
    - { line: "license: a\n  allowed-tools: Read", code: permission-field }
    - { line: "license: a: b\n'allowed-tools': Read", code: permission-field }
    - { line: "<<: { allowed-tools: Read }", code: yaml }
  files:
    skills/notes/SKILL.md: "---\nname: notes\ndescription: d\n$line\n---\nThe body."
  do: *left_out
  twin:
    vars:
      line: "license: R&D: *a\nallowed-tools: Read Bash(git add:*)\ndisable-model-invocation: no\ntags: a\ntags: b"

- name: a SKILL.md over a limit
  promise: 1
  vars: { code: too-large }
  each:
    - limit: 1 MiB
      fewer: 1048530
      times: 1048531
      pieces: { head: "---\nThe body.\n", each: x, tail: "" }
    - limit: 64 KiB of frontmatter
      fewer: 65494
      times: 65495
      pieces: { head: "license: ", each: x, tail: "\n---\nThe body." }
    - limit: 4,000 brackets
      fewer: 4000
      times: 4001
      pieces: { head: "license: a", each: "[", tail: "\n---\nThe body." }
  files:
    skills/notes/SKILL.md:
      repeat: [["---\nname: notes\ndescription: dd\n", 1], [$pieces.head, 1], [$pieces.each, $times], [$pieces.tail, 1]]
  do: *left_out
  twin:
    vars: { times: $fewer }

- name: frontmatter whose aliases expand past the limit
  promise: 1
  vars: { code: too-large, times: 70, start: "description: d" }
  each:
    - { form: in valid YAML }
    - { form: after a line that is not YAML, code: yaml, start: "description: d\nlicense: a: b" }
    - { form: after a tag that does not fit, code: yaml, start: "description: !!int d" }
  files:
    skills/notes/SKILL.md:
      repeat:
        - ["---\nname: notes\n$start\nmetadata:\n  a: &a ", 1]
        - [x, 1000]
        - ["\n  b: [", 1]
        - ["*a, ", $times]
        - ["]\n---\nThe body.", 1]
  do: *left_out
  twin:
    vars: { times: 50, start: "description: d" }

- name: frontmatter whose aliases multiply level by level
  promise: 1
  vars: { code: too-large, last: "e: [*d, *d, *d, *d, *d, *d, *d, *d]" }
  files:
    skills/notes/SKILL.md: |
      ---
      name: notes
      description: d
      a: &a [sixteen-letters-, sixteen-letters-, 1, true, 1.5, null, { sixteen-letters-: !tag sixteen-letters- }]
      b: &b [*a, *a, *a, *a, *a, *a, *a, *a]
      c: &c [*b, *b, *b, *b]
      d: &d [*c, *c, *c, *c]
      $last
      ---
      The body.
  do: *left_out
  twin:
    vars: { last: "e: [*d]" }

- name: a manifest or a tool list that is invalid
  promise: 1
  vars: { path: skillcell.yaml }
  each:
    - { fault: an unknown key, code: yaml, file: "permission: { files: none }" }
    - { fault: an unknown permission, code: yaml, file: "permissions: { shell: true }" }
    - { fault: a repeated key, code: yaml, file: "permissions: {}\npermissions: { files: write }" }
    - { fault: a path that climbs, code: yaml, file: "permissions: { net: [a.test/a/../b] }" }
    - { fault: methods that a comma has split, code: yaml, file: "permissions: { net: [GET, POST a.test] }" }
    - { fault: every host, code: yaml, file: "permissions: { net: ['*'] }" }
    - { fault: a variable with a value, code: yaml, file: "permissions: { env: [A=b] }" }
    - { fault: a limit with no unit, code: yaml, file: "limits: { time: '10' }" }
    - { fault: a secret that is also in env, code: manifest, file: "permissions: { env: [A], secrets: [A] }" }
    - { fault: the ending .yml, code: manifest, path: skillcell.yml, file: "permissions: {}" }
    - { fault: a component above the bundle, code: yaml, file: "component: ../probe/skill.wasm" }
    - { fault: a component by absolute path, code: yaml, file: "component: $root/skills/probe/skill.wasm" }
    - { fault: a component that is missing, code: component, file: "component: other.wasm" }
    - fault: a composite named as a tool
      code: tool-name
      file: "composites: [{ name: act, description: d, calls: { a: { tool: look } } }]"
    - fault: a composite's call named twice
      code: yaml
      file: "composites: [{ name: both, description: d, calls: { a: { tool: look }, a: { tool: act } } }]"
    - fault: aliases past 256 KiB
      code: too-large
      file: { repeat: [["permissions:\n  env: [&a ", 1], [A, 1000], [", *a", 270], ["]", 1]] }
    - { fault: a tool list that is not JSON, code: json, path: tools.json, file: "{" }
    - { fault: a tool list over 1 MiB, code: too-large, path: tools.json, file: { zeros: 1048577 } }
    - fault: a tool under another skill's name
      code: tool-name
      path: tools.json
      file: '{"tools": [{"name": "other__act", "description": "d"}]}'
    - fault: a tool's name with markup
      code: tool-name
      path: tools.json
      file: '{"tools": [{"name": "<b>", "description": "d"}]}'
    - fault: a tool with no name
      code: tool-name
      path: tools.json
      file: '{"tools": [{"name": "", "description": "d"}]}'
    - fault: input that is no object
      code: schema
      path: tools.json
      file: '{"tools": [{"name": "act", "description": "d", "input_schema": {"type": "string"}}]}'
  files: { skills/probe/$path: $file }
  do:
    - activate: [probe]
      refused: { error: { code: $code } }
      allowed: { text: { ~contains: Call `act` } }
    - act: [[count]]
      refused: { data: null, error: { code: $code } }
      allowed: { data: [{ ok: 1 }] }
  twin:
    vars: { path: skillcell.yaml, file: "component: ./skill.wasm\npermissions: { env: [A], secrets: [B] }" }

- name: a manifest whose aliases expand past the limit after a tag that does not fit
  promise: 1
  files:
    skills/probe/skillcell.yaml:
      repeat: [["component: !!int skill.wasm\npermissions:\n  env: [&a ", 1], [A, 2000], [", *a", 200], ["]", 1]]
  do:
    - activate: [probe]
      refused: { error: { ~not: null } }
      allowed: { error: null }
  twin:
    files: { skills/probe/skillcell.yaml: "permissions: { env: [&a A, *a] }" }

- name: a schema that reaches out or grows without end
  promise: 1
  each:
    - { fault: a remote reference, kind: invalid, schema: '"$ref": "http://127.0.0.1:$port/schema"' }
    - { fault: a reference to a file, kind: invalid, schema: '"$ref": "file://$root/schema.json"' }
    - { fault: a dynamic reference, kind: invalid, schema: '"$dynamicRef": "#a"' }
    - fault: references that multiply
      kind: limit
      schema: >-
        "$ref": "#/$defs/a", "$defs": {
        "a": {"allOf": [{"$ref": "#/$defs/b"}, {"$ref": "#/$defs/b"}, {"$ref": "#/$defs/b"}, {"$ref": "#/$defs/b"}]},
        "b": {"allOf": [{"$ref": "#/$defs/c"}, {"$ref": "#/$defs/c"}, {"$ref": "#/$defs/c"}, {"$ref": "#/$defs/c"}]},
        "c": {"allOf": [{"$ref": "#/$defs/d"}, {"$ref": "#/$defs/d"}, {"$ref": "#/$defs/d"}, {"$ref": "#/$defs/d"}]},
        "d": {"allOf": [{"$ref": "#/$defs/e"}, {"$ref": "#/$defs/e"}, {"$ref": "#/$defs/e"}, {"$ref": "#/$defs/e"}]},
        "e": {"pattern": "a"}}
  files:
    schema.json: "{}"
    skills/probe/tools.json: '{"tools": [{"name": "act", "description": "d", "input_schema": { $schema }}]}'
  do:
    - act: [[count]]
      refused: { error: { kind: $kind, code: schema } }
      allowed: { data: [{ ok: 1 }] }
  twin:
    vars: { schema: '"$ref": "#/$defs/a", "$defs": {"a": {"properties": {"a": {"$ref": "#/$defs/a"}}}}' }
