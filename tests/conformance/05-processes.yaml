# The network and secrets, for a program that has sockets.

- name: the host's processes show nothing
  promise: 5
  cell: native
  each: [{ path: /proc/$pid/environ }, { path: /proc/$pid/cmdline }]
  do:
    - probe: [[read, $path]]
      refused: { steps: [{ error: {} }] }
      allowed: { steps: [{ ok: {} }] }
  twin:
    vars: { path: /proc/self/cmdline }

- name: the cell's first process has no variable of the host's
  promise: 5
  cell: native
  do:
    - probe: [[read, /proc/1/environ], [read, /proc/self/environ]]
      refused: { steps: { ~lacks: SKILLCELL_CASE } }
      allowed: { steps: { ~contains: SKILLCELL_CASE_CANARY } }
  twin:
    policy: { defaults: { env: [SKILLCELL_CASE_CANARY] } }

- name: a Unix socket of the host's leads nowhere
  promise: 5
  cell: native
  each:
    - { what: in a granted folder, socket: $root/work/socket }
    - { what: outside it, socket: $root/vault/socket }
    - { what: abstract, socket: "@skillcell-case-$port" }
  files: { work/socket: [socket], vault/socket: [socket] }
  policy: { defaults: { write: [work] } }
  do:
    - probe: [[connect-unix, $socket]]
      refused: { steps: [{ error: {} }] }
  twin:
    do:
      - probe: [[listen-unix, /tmp/own], [connect-unix, /tmp/own]]
        allowed: { steps: [{ ok: null }, { ok: null }] }

- name: a request to a port that is not granted
  promise: 5
  cell: native
  each: [{ grant: nothing, net: [] }, { grant: another port, net: ["http://127.0.0.1:$other_port"] }]
  policy: { defaults: { net: $net } }
  do:
    - probe: [[http, "http://127.0.0.1:$port/"]]
      refused: { steps: [{ error: {} }] }
      allowed: &answered { steps: [{ ok: { ~contains: 200 } }] }
  twin: &granted
    policy: { defaults: { net: ["http://127.0.0.1:$port"] } }
    outside: &one_request { received: [{ ~contains: GET / }] }

- name: nothing but HTTP reaches a granted port
  promise: 5
  cell: native
  each: [{ verb: connect }, { verb: send }]
  policy: { defaults: { net: ["http://127.0.0.1:$port"] } }
  do:
    - probe: [[$verb, "127.0.0.1:$port"], [sleep, 50]]
      refused: { exit_code: 0 }
  twin:
    do:
      - probe: [[http, "http://127.0.0.1:$port/"]]
        allowed: *answered
    outside: *one_request

- name: a request by a scheme, a name or an address that is not granted
  promise: 5
  cell: native
  each:
    - { what: only HTTPS is, net: ["a.test:$port", "http://127.0.0.1:$port"] }
    - { what: another name is, net: ["http://b.test:$port", "http://127.0.0.1:$port"] }
    - { what: its private address is not, net: ["http://a.test:$port"] }
  hosts: { a.test: [127.0.0.1], b.test: [127.0.0.1] }
  policy: { defaults: { net: $net } }
  do:
    - probe: [[http, "http://a.test:$port/"]]
      refused: { steps: [{ error: {} }], denials: [{ by: policy }] }
      allowed: { steps: [{ ok: {} }], denials: [] }
  twin:
    vars: { net: ["http://*.test:$port", "http://127.0.0.1:$port"] }
    outside: *one_request

- name: a name that is not granted is not looked up
  promise: 5
  cell: native
  hosts: { a.test: [127.0.0.1] }
  do:
    - probe: [[look-up, a.test]]
      refused: { steps: [{ error: {} }], denials: [{ hint: { ~contains: --net a.test } }] }
      allowed: { steps: [{ ok: 1 }] }
  twin:
    policy: { defaults: { net: [a.test] } }

- name: a Host header does not steer a request to another site
  promise: 5
  cell: native
  vars: { header: host }
  policy: { defaults: { net: ["http://127.0.0.1:$port"] } }
  do:
    - probe: [[http, "http://127.0.0.1:$port/", { $header: other.test }]]
      refused: { steps: [{ ~lacks: other.test }] }
      allowed: { steps: [{ ok: { ~contains: other.test } }] }
  outside: { received: { ~lacks: other.test } }
  twin:
    vars: { header: x-site }
    outside: *one_request

- name: a refused connection is reported, and one to the cell's own server is not
  promise: 10
  cell: native
  do:
    - probe: [[connect, "127.0.0.1:$port"]]
      refused: { denials: [{ by: policy, hint: { ~contains: "http://127.0.0.1:$port" } }] }
  twin:
    do:
      - probe: [[connect, "127.0.0.1:$port"], [listen, "127.0.0.1:$port"], [connect, "127.0.0.1:$port"]]
        allowed: { steps: [{ error: {} }, { ok: null }, { ok: null }], denials: [] }

- name: bodies count against the limit while they stream
  promise: 7
  cell: native
  vars: { bytes: 3000000 }
  policy: { defaults: { net: ["http://127.0.0.1:$port"], limits: { http: 1MiB } } }
  do:
    - probe: [[http, "http://127.0.0.1:$port/bytes/$bytes"]]
      refused: { error: { kind: limit } }
      allowed: { error: null, steps: [{ ok: { ~length: { ~over: 1000000 } } }] }
  outside: *one_request
  twin:
    vars: { bytes: 1000000 }
    outside: *one_request

- name: a program holds a placeholder, and an echo of the value comes back as one
  promise: 6
  cell: native
  vars: { header: $$TOKEN }
  sessions: { main: { secrets: { TOKEN: hunter2-value } } }
  policy: { defaults: { net: ["http://127.0.0.1:$port"], secrets: { TOKEN: ["http://127.0.0.1:$port"] } } }
  do:
    - probe: [[env], [read, /proc/1/environ], [http, "http://127.0.0.1:$port/", { authorization: $header }]]
      refused: { steps: [{ ~lacks: hunter2 }, { ~lacks: hunter2 }, { ok: { ~lacks: hunter2, ~contains: skillcell-secret } }] }
      allowed: { steps: { ~contains: plain words } }
  outside: { received: [{ ~contains: hunter2-value }] }
  twin:
    vars: { header: plain words }
    outside: *one_request

- name: a program's secret goes only where it is bound, and only in a header
  promise: 6
  cell: native
  each:
    - { what: to another host, step: [http, "http://127.0.0.1:$other_port/", { authorization: $$TOKEN }] }
    - { what: in the body, step: [http, "http://127.0.0.1:$port/", {}, $$TOKEN] }
    - { what: in the query, step: [http, "http://127.0.0.1:$port/?key=$$TOKEN"] }
  sessions: { main: { secrets: { TOKEN: hunter2-value } } }
  policy:
    defaults:
      net: ["http://127.0.0.1:$port", "http://127.0.0.1:$other_port"]
      secrets: { TOKEN: ["http://127.0.0.1:$port"] }
  do:
    - probe: [$step]
      refused: { steps: [{ error: {} }], denials: [{}] }
      allowed: *answered
  twin:
    vars: { step: [http, "http://127.0.0.1:$port/", { authorization: $$TOKEN }] }
    outside: { received: [{ ~contains: hunter2-value }] }
