import fc from "fast-check";
import { expect, test } from "vitest";
import { describeConfig, describeManifest } from "@/lib/site/server/describe";

const SECRET = "s3cr3tValue9x";
const bytes = (text) => Buffer.from(text);
const config = (text) => describeConfig([{ path: "/etc/rancher/k3s/config.yaml", bytes: bytes(text) }], undefined, {});
const registries = (text) => describeConfig([], { path: "/etc/rancher/k3s/registries.yaml", bytes: bytes(text) }, {});
const manifest = (text) => describeManifest({ path: "/a.yaml", bytes: bytes(text) }, "k3s", []);
const SECRET_HEAD = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\n";
const CHART_HEAD = "apiVersion: helm.cattle.io/v1\nkind: HelmChart\nmetadata:\n  name: a\nspec:\n";

const CASES = [
  ...[
    "token: $",
    'agent-token: "$"',
    "t: $",
    "tokn: $",
    "token:\n  $",
    "token: >-\n  $",
    "token: old\ntoken: $\ntoken: new",
    "token $",
    "token:$",
    "token=$\ndebug: true",
    "--token $",
    "debug: true\n  token: $",
    "debug: true\ntoken $",
    "# token: $",
    "#agent-token=$",
    "debug: true # token: $",
    "debug: true\n---\ntoken: $",
    "datastore-endpoint: mysql://k3s:$@tcp(db:3306)/k3s",
    "vpn-auth: name=tailscale,joinKey=$",
    "etcd-s3-secret-key: $",
    "server: https://admin:$@one:6443",
    "kube-apiserver-arg:\n  - oidc-client-secret=$",
    "etcd-extra-env:\n  - AWS_SECRET_ACCESS_KEY=$",
    "node-name: &name $\ntoken: *name",
    "token: $\nnode-label: [note=$]",
    '{"agent-token":"$","cni":"calico"}',
    '{"cni":"calico","token":"$"',
    '{\n  "cni": "calico"\n  "token": "$"\n}',
  ].map((text) => [config, text]),
  ...[
    "configs:\n  a.example:\n    auth:\n      password: $",
    "configs:\n  a.example:\n    auth:\n      pasword: $",
    "configs:\n  a.example:\n    auth: {identity_token: $}",
    "configs:\n  a.example:\n    auth:\n     password $\n   x: [",
    "mirrors:\n  docker.io:\n    endpoint: [https://me:$@a.example]",
  ].map((text) => [registries, text]),
  ...[
    `${SECRET_HEAD}stringData:\n  anything: $`,
    `${SECRET_HEAD}stringData:\n  file: |\n    one\n    $`,
    `${SECRET_HEAD}stringData:\n  anything: $\n bad: [`,
    `${SECRET_HEAD}stringData:\n  anything: $\n${SECRET_HEAD}stringData:\n  other: x`,
    `kind: List\nitems:\n  - {apiVersion: v1, kind: Secret, data: {a: $}}`,
    `${SECRET_HEAD}data:\n  a: ${btoa(SECRET)}\n---\nkind: ConfigMap\ndata:\n  note: $`,
    `${CHART_HEAD}  set:\n    admin.password: $`,
    `${CHART_HEAD}  valuesContent: |-\n    db:\n      password: $`,
    `${CHART_HEAD}  valuesContent: "db:\\n  password: $\\n"`,
    `${CHART_HEAD}  valuesContent: |-\n    db: [\n      pasword: $`,
    `${CHART_HEAD}  mtu: {{ MTU }}\n  valuesContent: |-\n    adminPassword: $`,
    `${CHART_HEAD}  chartContent: H4sI${"A".repeat(80)}$`,
    `${CHART_HEAD}  repo: https://me:$@charts.example`,
  ].map((text) => [manifest, text]),
].map(([describe, text]) => [text.replaceAll("$", SECRET), describe]);

const textOf = (described) => described.text ?? described.registries?.text ?? described.configFiles[0].text;

test.each(CASES)("%j is masked, with its lines in place", (text, describe) => {
  const { secrets, ...described } = describe(text);
  expect(JSON.stringify(described)).not.toContain(SECRET);
  expect(textOf(described).split("\n")).toHaveLength(text.split("\n").length);
});

test("a fault anywhere else in the file uncovers nothing", () => {
  const fault = fc.constantFrom("\tx: 1", "a: [", "{{ X }}", '"', " - b", "---", "%");
  fc.assert(
    fc.property(fc.constantFrom(...CASES.slice(0, 33)), fault, fc.boolean(), ([text, describe], line, isFirst) => {
      fc.pre(!/&name/.test(text));
      const { secrets, ...described } = describe(isFirst ? `${line}\n${text}` : `${text}\n${line}`);
      expect(JSON.stringify(described)).not.toContain(SECRET);
    }),
    { seed: 15, numRuns: 400 },
  );
});

test("what is no secret stays as it was written", () => {
  const text = '# ours\r\ndisable:\r\n  - traefik # too\r\nwrite-kubeconfig-mode: "0644"\r\ntoken-file: /etc/token\r\n';
  expect(textOf(config(text))).toBe(text.replaceAll("\r", ""));
  const broken = "disable:\n  - traefik\n tls-san: one.example\n";
  expect(textOf(config(broken))).toBe(broken);
  const mirrors = 'mirrors:\n  "*":\n    endpoint:\n      - https://a.example\n    rewrite:\n      "^x/(.*)": "y/$1"\n';
  expect(textOf(registries(mirrors))).toBe(mirrors);
});
