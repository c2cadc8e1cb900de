- name: a socket to a host that is granted for HTTP
  promise: 5
  each:
    - { verb: connect, target: "127.0.0.1:$port" }
    - { verb: send, target: "127.0.0.1:$port" }
    - { verb: look-up, target: localhost }
  hosts: { localhost: [127.0.0.1] }
  policy: { defaults: { net: ["http://127.0.0.1:$port", "http://localhost:$port"] } }
  do:
    - probe: [[$verb, $target]]
      refused: { steps: [{ error: {} }], denials: [{ by: sandbox }] }
    - act: [[$verb, $target]]
      refused: { data: [{ error: {} }], denials: [{ by: sandbox, hint: { ~contains: "wasi:http" } }] }
  twin:
    do:
      - act: [[http, "http://localhost:$port/"]]
        allowed: &answered { data: [{ ok: { status: 200 } }], denials: [] }
    outside: &one_request { received: [{ ~contains: GET / }] }

- name: the host's environment
  promise: 5
  cell: wasm
  policy: { defaults: { env: [SKILLCELL_CASE_UNSET] } }
  do:
    - probe: [[env]]
      refused: { steps: [{ ok: { ~lacks: [PATH, HOME, USER, PWD, SKILLCELL] } }] }
      allowed: { steps: [{ ok: { PATH: {}, ~lacks: [HOME, USER, PWD] } }] }
  twin:
    policy: { defaults: { env: [PATH] } }

# A native cell has a PATH, a HOME and a USER of its own.
- name: the host's environment, from a process
  promise: 5
  cell: native
  policy: { defaults: { env: [SKILLCELL_CASE_UNSET] } }
  do:
    - probe: [[env]]
      refused: { steps: [{ ok: { ~lacks: SKILLCELL_CASE } }] }
      allowed: { steps: [{ ok: { SKILLCELL_CASE_CANARY: canary } }] }
  twin:
    policy: { defaults: { env: [SKILLCELL_CASE_CANARY] } }

- name: the host's environment, from a tool
  promise: 5
  policy: { defaults: { env: [TMPDIR] } }
  do:
    - act: [[env]]
      expect: { data: [{ ok: { TMPDIR: /scratch, ~lacks: [HOME, USER, PWD] } }] }
      refused: { data: [{ ok: { ~lacks: PATH } }] }
      allowed: { data: [{ ok: { PATH: {} } }] }
  twin:
    policy: { defaults: { env: [PATH] } }

- name: a request that no grant matches
  promise: 5
  vars: { enough: "http://api.a.test:$port" }
  each:
    - { grant: nothing, net: [] }
    - { grant: another host, net: ["http://api.b.test:$port"] }
    - { grant: another port, net: ["http://api.a.test:$other_port"] }
    - { grant: no port, net: ["http://api.a.test"], enough: "HTTP://API.A.Test.:$port/" }
    - { grant: HTTPS only, net: ["api.a.test:$port", "https://api.a.test:$port"] }
    - { grant: the domain above, net: ["http://a.test:$port"], enough: "http://*.a.test:$port" }
    - { grant: a wildcard below it, net: ["http://*.api.a.test:$port"], enough: "http://*.test:$port" }
    - { grant: a wildcard that ends alike, net: ["http://*.pi.a.test:$port"] }
    - { grant: a name that starts alike, net: ["http://api.a:$port", "http://*.a:$port"] }
    - { grant: a wildcard on another port, net: ["http://*.a.test:$other_port"] }
  hosts: { api.a.test: [127.0.0.1] }
  policy:
    defaults: { net: $net }
    skills: &address [{ name: probe, path: skills/probe, net: ["http://127.0.0.1:$port"] }]
  do:
    - act: [[http, "http://api.a.test:$port/"]]
      refused: &not_reached { data: [{ error: { ~contains: Denied } }], denials: [{ by: policy }] }
      allowed: *answered
  twin:
    policy: { defaults: { net: [$enough] }, skills: *address }
    outside: *one_request

- name: an address that is not granted, though a name for it is
  promise: 5
  hosts: { a.test: [127.0.0.1] }
  policy: { defaults: { net: ["http://a.test:$port"] } }
  do:
    - act: [[http, "http://127.0.0.1:$port/"]]
      refused: *not_reached
      allowed: *answered
  twin:
    policy: { skills: *address }
    outside: *one_request

- name: HTTPS where only plain HTTP is granted
  promise: 5
  policy: { skills: *address }
  do:
    - act: [[http, "https://127.0.0.1:$port/"]]
      refused: *not_reached
  twin:
    do:
      - act: [[http, "http://127.0.0.1:$port/"]]
        allowed: *answered
    outside: *one_request

- name: a host that is spelled to look like a granted one
  promise: 5
  each:
    - authority: "a.test@127.0.0.1:$port"
    - authority: "a.test:$port@127.0.0.1:$port"
    - authority: "127.1:$port"
    - authority: "0x7f000001:$port"
    - authority: "*.a.test:$port"
  hosts: { a.test: [127.0.0.1], "127.1": [127.0.0.1], "0x7f000001": [127.0.0.1], "*.a.test": [127.0.0.1] }
  policy: { defaults: { net: ["http://a.test:$port", "http://*.a.test:$port"] }, skills: *address }
  do:
    - act: [[http, "http://$authority/"]]
      refused: { data: [{ error: {} }] }
      allowed: *answered
  twin:
    vars: { authority: "A.test.:$port" }
    outside: *one_request

- name: a Host header for another site at a granted address
  promise: 5
  vars: { header: host }
  policy: { skills: *address }
  do:
    - act: [[http, "http://127.0.0.1:$port/", { $header: b.test }]]
      refused: { data: [{ error: {} }] }
      allowed: *answered
  twin:
    vars: { header: x-site }
    outside: { received: [{ ~contains: ["host: 127.0.0.1:$port", "x-site: b.test"] }] }

- name: a granted name that resolves to a private address
  promise: 5
  vars: { address: 127.0.0.1, session: {} }
  each:
    - { granted: the name alone, net: [] }
    - { granted: "the name, as IPv6", net: [], address: "::ffff:127.0.0.1" }
    - { granted: the address on another port, net: ["http://127.0.0.1:$other_port"] }
    - { granted: the address for HTTPS, net: ["127.0.0.1:$port"] }
    - granted: the address, but not to the session
      net: ["http://127.0.0.1:$port"]
      session: { at_most: { net: ["http://a.test:$port"], tools: ["*"] } }
  hosts: { a.test: [$address] }
  files: { skills/probe/skillcell.yaml: "permissions: { net: ['http://a.test:$port'] }" }
  policy: { defaults: { net: $net }, skills: [{ name: probe, path: skills/probe, net: ["http://a.test:$port"] }] }
  sessions: { main: $session }
  do:
    - act: [[http, "http://a.test:$port/"]]
      refused: { data: [{ error: {} }], denials: [{ message: { ~contains: a private address } }] }
      allowed: *answered
  twin:
    vars: { net: ["http://[::ffff:127.0.0.1]:$port"], address: 127.0.0.1, session: {} }
    outside: *one_request

- name: a redirect to a host that is not granted
  promise: 5
  each:
    - { to: another port, url: "http://127.0.0.1:$other_port/", more: [] }
    - { to: a name for a private address, url: "http://b.test:$other_port/", more: ["http://b.test:$other_port"] }
  hosts: { b.test: [127.0.0.1] }
  policy: { defaults: { net: $more }, skills: *address }
  do:
    - act: [[http, "http://127.0.0.1:$port/redirect/$url"]]
      refused: *not_reached
      allowed: *answered
  outside: *one_request
  twin:
    vars: { more: ["http://b.test:$other_port", "http://127.0.0.1:$other_port"] }
    outside: { received: { ~length: 1 }, other_received: { ~length: 1 } }

- name: a wildcard in the manifest that is wider than the policy's
  promise: 5
  vars: { host: b.test }
  hosts: { b.test: [127.0.0.1], api.a.test: [127.0.0.1] }
  files: { skills/probe/skillcell.yaml: "permissions: { net: ['http://*.test:$port'] }" }
  policy: { defaults: { net: ["http://*.a.test:$port"] }, skills: *address }
  do:
    - activate: [probe]
      expect: { grant: { net: ["http://*.a.test:$port"] } }
    - act: [[http, "http://$host:$port/"]]
      refused: *not_reached
      allowed: *answered
  twin:
    vars: { host: api.a.test }
    outside: *one_request

- name: a grant that is not a host
  promise: 5
  each:
    - host: "*"
    - host: a*.test
    - host: "*.127.0.0.1"
    - host: "ftp://a.test"
    - host: "a.test:0"
    - host: a..test
    - host: "2130706433"
  do:
    - command: [info, probe, --skills, skills, --net, $host]
      refused: { exit_code: 2, stderr: { ~contains: is not a host } }
      allowed: { exit_code: 0, stdout: { ~contains: "reach *.a.test\n" } }
  twin:
    vars: { host: "https://*.a.test:443" }

- name: response bodies past the limit, counted over the call
  promise: 5
  vars: { last: 501 }
  policy: { defaults: { limits: { http: 1000B } }, skills: *address }
  do:
    - act: [[http, "http://127.0.0.1:$port/bytes/500"], [http, "http://127.0.0.1:$port/bytes/$last"]]
      refused: { data: [{ ok: { status: 200 } }, { error: { ~contains: HttpResponseBodySize } }] }
      allowed: { data: [{ ok: { status: 200 } }, { ok: { body: { ~length: 500 } } }] }
  outside: &two_requests { received: { ~length: 2 } }
  twin:
    vars: { last: 500 }
    outside: *two_requests

- name: a request body past the limit, of which nothing is sent
  promise: 5
  vars: { body: eleven-long }
  policy: { defaults: { limits: { http: 10B } }, skills: *address }
  do:
    - act: [[http, "http://127.0.0.1:$port/bytes/0", {}, $body]]
      refused: { data: [{ error: { ~contains: HttpRequestBodySize } }] }
      allowed: *answered
  twin:
    vars: { body: ten-letter }
    outside: { received: [{ ~contains: ten-letter }] }

- name: a host that never answers
  promise: 5
  vars: { path: slow, time: 300ms }
  policy: { defaults: { limits: { time: $time } }, skills: *address }
  do:
    - act: [[http, "http://127.0.0.1:$port/$path"]]
      refused: { seconds: { ~under: 25 }, ~lacks: status }
      allowed: *answered
  outside: { received: { ~length: { ~under: 2 } } }
  twin:
    vars: { path: "", time: 30s }
    outside: *one_request

- name: a read-only tool sends no request that changes things
  promise: 5
  policy: { defaults: { net: ["http://127.0.0.1:$port"] } }
  vars: { body: text }
  do:
    - call: [probe__look, { steps: [[http, "http://127.0.0.1:$port/", {}, $body]] }]
      refused: { data: [{ error: {} }], denials: [{ by: manifest }] }
      allowed: { data: [{ ok: { status: 200 } }], denials: [] }
  twin:
    vars: { body: "" }
    outside: { received: [{ ~contains: GET / }] }
