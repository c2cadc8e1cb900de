# Methods and paths, for a host and for a secret. `act` is for a WebAssembly cell, and `probe` for a native one.

- name: a request outside a granted path
  promise: 5
  each: &outside_the_prefix
    - { path: /repos/other }
    - { path: /repos/acme-private }
    - { path: /repos/acme/../other }
    - { path: /repos/acme/%2e%2E/other }
    - { path: /repos/acme/..%2fother }
    - { path: /repos/acme/..%5Cother }
    - { path: /repos/acme/..;/other }
    - { path: /repos/acme/%252e%252e/other }
    - { path: /repos/acme//other }
    - { path: /repos/acme/%c0%ae%c0%ae/other }
  policy: &below_acme { defaults: { net: ["http://127.0.0.1:$port/repos/acme"] } }
  do:
    - act: &get [[http, "http://127.0.0.1:$port$path"]]
      refused: &denied { data: [{ error: {} }], denials: [{ by: policy }] }
      allowed: &answered { data: [{ ok: { status: 200 } }], denials: [] }
  twin: &inside_the_prefix
    vars: { path: "/repos/acme/a%20b?next=../x" }
    outside: { received: [{ ~contains: "GET /repos/acme/a%20b?next=../x " }] }

- name: a process's request outside a granted path
  promise: 5
  cell: native
  each: *outside_the_prefix
  policy: *below_acme
  do:
    - probe: *get
      refused: &process_denied { denials: [{ by: policy }] }
      allowed: &process_answered { steps: [{ ok: { ~contains: " 200 " } }], denials: [] }
  twin: *inside_the_prefix

- name: a method or a path by another way than the granted one
  promise: 5
  vars: &plain { query: "", headers: {}, body: "" }
  each: &other_ways
    - { way: POST, body: text }
    - { way: a header for the method, headers: { x-http-method-override: DELETE } }
    - { way: that header with underscores, headers: { x_http_method_override: DELETE } }
    - { way: the query, query: "?a=1&%5Fmethod=DELETE" }
    - { way: the query as PHP reads it, query: "?+.method%00x=DELETE" }
    - { way: a header for the path, headers: { x-original-url: /admin } }
  policy: &only_get { defaults: { net: ["GET http://127.0.0.1:$port/docs"] } }
  do:
    - act: &send [[http, "http://127.0.0.1:$port/docs$query", $headers, $body]]
      refused: *denied
      allowed: *answered
  twin: &whole_host
    policy: { defaults: { net: ["http://127.0.0.1:$port"] } }
    outside: { received: [{ ~contains: /docs }] }

- name: a process's method or path by another way than the granted one
  promise: 5
  cell: native
  vars: *plain
  each: *other_ways
  policy: *only_get
  do:
    - probe: *send
      refused: *process_denied
      allowed: *process_answered
  twin: *whole_host

- name: a method that the manifest or the session leaves out
  promise: 3
  vars: { asks: "http://127.0.0.1:$port", session: {}, body: text }
  each:
    - { by: manifest, asks: "GET http://127.0.0.1:$port" }
    - { by: caller, session: { at_most: { net: ["GET http://127.0.0.1:$port"], tools: ["*"] } } }
  files: { skills/probe/skillcell.yaml: "permissions: {net: ['$asks']}" }
  sessions: { main: $session }
  policy: { defaults: { net: ["GET,POST http://127.0.0.1:$port/docs"] } }
  do:
    - act: [[http, "http://127.0.0.1:$port/docs", {}, $body]]
      refused: { denials: [{ by: $by }] }
      allowed: *answered
  twin:
    vars: { body: "" }
    outside: { received: [{ ~contains: GET /docs }] }

- name: a private address that is granted for less than its name
  promise: 5
  hosts: { a.test: [127.0.0.1] }
  vars: { path: /admin }
  policy: { defaults: { net: ["http://a.test:$port", "http://127.0.0.1:$port/docs"] } }
  do:
    - act: [[http, "http://a.test:$port$path"]]
      refused: *denied
      allowed: *answered
  twin:
    vars: { path: /docs }
    outside: { received: [{ ~contains: GET /docs }] }

- name: a secret with a method or a path that it is not bound to
  promise: 6
  each: &unbound
    - { way: POST, path: /docs, body: text }
    - { way: another path, path: /admin, body: "" }
    - { way: a path that climbs, path: /docs/%2e%2e/admin, body: "" }
  sessions: &holding { main: { secrets: { KEY: the-real-value } } }
  policy: &bound
    defaults: { net: ["http://127.0.0.1:$port"], secrets: { KEY: ["GET http://127.0.0.1:$port/docs"] } }
  do:
    - act: &with_key [[http, "http://127.0.0.1:$port$path", { x-key: skillcell-secret.KEY. }, $body]]
      refused: *denied
      allowed: *answered
  twin: &as_bound
    vars: { path: /docs/a, body: "" }
    outside: { received: [{ ~contains: the-real-value }] }

- name: a process's secret with a method or a path that it is not bound to
  promise: 6
  cell: native
  each: *unbound
  sessions: *holding
  policy: *bound
  do:
    - probe: *with_key
      refused: *process_denied
      allowed: *process_answered
  twin: *as_bound

- name: a rule for another project
  promise: 3
  vars: { project: $root/other }
  each: [{ project: $root/other }, { project: $root/.. }]
  files: { vault/file: text, other: [folder] }
  policy: { skills: [{ name: probe, path: skills/probe, project: $project, read: [vault] }] }
  do:
    - probe: [[read, $root/vault/file]]
      refused: { steps: [{ error: {} }], denials: [{ by: policy }] }
      allowed: { steps: [{ ok: text }] }
  twin:
    vars: { project: $root }
