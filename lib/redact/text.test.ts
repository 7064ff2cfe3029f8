import { describe, expect, it } from "vitest";
import fc from "fast-check";
import { Failure } from "@/lib/kube/failure";
import { MASK, maskSentence, maskText, safeFailureOf } from "./text";

const SEEDED = { seed: 7, numRuns: 200 };
const secret = fc.stringMatching(/^[A-Za-z0-9._~+-]{4,20}$/).map((tail) => `planted${tail}`);

/** `%` marks where the secret stands. */
const HIDING_PLACES = [
  "https://bot:%@charts.example.test/index.yaml",
  "https://%@charts.example.test",
  "https://bot:a/%@charts.example.test",
  "postgres://app:a@%@db:5432/app",
  "redis://:%@cache:6379",
  "https://a.test/web.tgz?v=1&X-Amz-Signature=%&b=2",
  "+ helm install --set-string anything=% web",
  "+ helm install --set-string 'db.pass=a b %' web",
  "+ helm install --set-string $'note=a\\n%' web",
  "+ helm install --set-string 'hosts[0].auth=%' web",
  "+ helm repo add --username % --password-stdin web",
  "server --token % --disable traefik",
  "login --password=%",
  "password: %",
  "a:\n  auth: bob:%",
  "a:\n  licenseKey: % : x",
  'a:\n  licenseKey: "%"',
  "  - adminPassword: two words %",
  "# apiToken: %",
  "export DB_PASSWORD=%",
  '{"clientSecret":"%"}',
  'error="bad body {\\"password\\":\\"%\\"}"',
  "Server=db;Password=%;Port=1",
  "Authorization: Bearer %",
  "Your admin password is: %",
  "- name: DB_PASSWORD\n  value: %",
  '  - value: "a b %"\n    name: API_TOKEN',
  "{{- if .Values.a }}\n- name: DB_PASSWORD\n  {{- /* b */}}\n  value: %\n{{- end }}",
  "- name: SSH_KEY\n  value: |\n    %",
  "- {name: DB_PASSWORD, value: %}",
  'Invalid value: "{\\"name\\":\\"DB_PASSWORD\\",\\"value\\":\\"%\\"}"',
  '[{"value":"%","name":"DB_PASSWORD"}]',
  'core.EnvVar{Name:"DB_PASSWORD", Value:"%", ValueFrom:nil}',
  "data:\n  motd: %\nkind: Secret",
  'cannot patch "a" with kind Secret: Invalid value: "{\\"data\\":{\\"a\\":\\"b\\",\\"motd\\":\\"%\\"}}"',
  "passwords:\n  registry: %",
  "apiKeys:\n- %",
  "rootpw %",
  "dbpass=%",
  "SERVICE_KEY_name=%",
  "port 6379\nrequirepass %\n",
  '  masterauth "a %"',
  "    auth_pass %;",
  "    HTTP_Passwd   %",
  "user default on ~* >%",
  "  user bob insecure-password %",
  "  stats auth bob:%",
  "machine a.test login bob password %",
  "app:%@tcp(db:3306)/app",
  "dsn is app:%@db.local:5432/app",
  "jdbc:oracle:thin:app/%@db:1521:orcl",
  "jdbc:sqlserver://db;user=sa;password=%",
  "Server=db;Uid=a;Pwd=a b,%;Port=1",
  "Driver=x;PWD={a;%};",
  "AccountName=a;AccountKey=%==;EndpointSuffix=a.test",
  "host=db user=app password=% sslmode=disable",
  "host=db password='a %'",
  'LoginModule required username="a" password="%";',
  "<password>%</password>",
  '<wsse:Password Type="text">\n  %\n</wsse:Password>',
  "<bindPassword><![CDATA[a<%]]></bindPassword>",
  '<user username="a" password="%" roles="b"/>',
  '<add key="ClearTextPassword" value="%" />',
  '<entry key="database.password">%</entry>',
  "<name>fs.s3a.secret.key</name>\n<value>%</value>",
  "'dbpassword' => '%',",
  "$cfg['password'] = '%';",
  "define('DB_PASSWORD', '%');",
  '{default_pass, <<"%">>}',
  "CREATE USER a IDENTIFIED BY '%';",
  "ALTER ROLE a WITH PASSWORD '%';",
  "mysql -h db -u root -p% app",
  "curl -s -u bob:% https://a.test",
  'password: {{ .Values.a | default "%" }}',
  'password: "{{ .Values.a }}%"',
  "https://discord.com/api/webhooks/1/%",
  "-----BEGIN RSA PRIVATE KEY-----\n%\n-----END RSA PRIVATE KEY-----",
];

const ORDINARY = [
  'MountVolume.SetUp failed for volume "auth" : secret "login" not found',
  'MountVolume.SetUp failed for volume "values" : references non-existent secret key: values.yaml',
  "execution error at (web/templates/secret.yaml:5:21): auth.password must be set",
  "execution error at (web/templates/a.yaml:5:21): auth.password is required",
  "- auth.password: Invalid type. Expected: string, given: integer",
  "- at '/auth/password': got number, want string",
  "- at '/auth/password': minLength: got 2, want 8",
  'failed to authorize: failed to fetch anonymous token: Get "https://auth.example.test/token?scope=repository": EOF',
  "failed to fetch oauth token: unexpected status: 401 Unauthorized",
  "registry.example.test/external-secrets:v1.2: not found",
  `oci://registry.example.test:5000/web@sha256:${"0".repeat(64)}`,
  "failed for object apps/web /v1, Kind=Secret: Internal error occurred",
  'cannot patch "web" with kind ExternalSecret: admission webhook "a.test" denied the request',
  'failed to create apps/a /v1, Kind=Service for  kube-system/sealed-secrets: namespaces "apps" not found',
  "+ helm install --set replicas=2 --set-string image.tag=v1 --pass-credentials web",
  "tolerations:\n  - key: dedicated\n    topologyKey: zone",
  "Error: basic auth: credential not found",
  "+ [[ -f /auth/password ]]",
  "chart(s):\nmy-secrets:\n- at '/a': got number, want string\n- a.b: Additional property c is not allowed",
  "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef: {name: db, key: password}\n- name: MODE\n  value: fast",
  "kind: ConfigMap\ndata:\n  motd: hello",
  "passwordPolicy:\n  minLength: 12\ncredentials:\n  bucket: backups\n  existingSecret: s3",
  'password: "{{ .password | b64enc }}"\nurl: postgres://{{ .user }}:{{ $.password }}@db',
  "password: ${DB_PASSWORD}",
  "proxy_pass http://web:8080;\npassword required",
  "ssh://git@git.example.test/a.git",
  "<passwordMinLength>8</passwordMinLength>",
  "the token is valid for an hour",
];

describe("maskText", () => {
  it.each(HIDING_PLACES)("masks %j", (place) => {
    fc.assert(
      fc.property(secret, (planted) => {
        const masked = maskText(place.replace("%", planted));
        expect(masked).not.toContain("planted");
        expect(masked).toContain(MASK);
      }),
      { ...SEEDED, numRuns: 20 },
    );
  });

  it.each([
    `$2y$10$${"a".repeat(53)}`,
    `$$apr1$$salt$$${"a".repeat(22)}`,
    `$argon2id$v=19$m=65536,t=3,p=4$${"a".repeat(22)}$b`,
    `{SSHA}${"a".repeat(32)}`,
    btoa(`-----BEGIN EC PRIVATE KEY-----\n${"a".repeat(40)}`),
    "eyJhbGciOiJub25lIn0.eyJzdWIiOiJ0ZXN0In0.c2ln",
    `ghp_${"a".repeat(36)}`,
    `K10${"0".repeat(64)}::server:a`,
  ])("knows the token %s by its form", (token) => {
    expect(maskText(`got ${token} here`)).toBe(`got ${MASK} here`);
  });

  it.each(ORDINARY)("leaves %j as it is", (text) => {
    expect(maskText(text)).toBe(text);
  });

  const filled = fc
    .tuple(fc.constantFrom(...HIDING_PLACES, ...ORDINARY), secret)
    .map(([place, planted]) => place.replace("%", planted));
  const log = fc.array(fc.oneof(filled, fc.string()), { maxLength: 8 }).map((lines) => lines.join("\n"));

  it("keeps line numbers", () => {
    fc.assert(
      fc.property(log, (text) => void expect(maskText(text).split("\n")).toHaveLength(text.split("\n").length)),
      SEEDED,
    );
  });

  it("changes nothing the second time", () => {
    fc.assert(
      fc.property(log, (text) => void expect(maskText(maskText(text))).toBe(maskText(text))),
      SEEDED,
    );
  });
});

describe("Refloat's own words", () => {
  it.each([
    "The API server does not accept this token: it is expired or wrong.",
    "The chart's schema refuses auth.password: value must be longer",
    "password: choose another one",
    "Pass --token with each call, since the secret is kube-system/login.",
  ])("%j stays as it is", (text) => {
    expect(maskSentence(text)).toBe(text);
    expect(safeFailureOf(new Failure("invalid", text)).message).toBe(text);
  });

  it("lose what they quote, and another program's words are masked in full", () => {
    expect(maskSentence("https://a:planted@a.test refuses password=planted, or token: planted1.")).not.toContain(
      "planted",
    );
    const quoted = Object.assign(new Failure("invalid", "bad password: planted"), { isQuoted: true });
    expect(safeFailureOf(quoted).message).toBe(`bad password: ${MASK}`);
  });
});

it("hides a line that is too long to search, and keeps the others", () => {
  const word = "a".repeat(12_000_000);
  expect(maskText(`first\npassword: "${word}"\nlast`)).toBe("first\n********\nlast");
  expect(maskText(`${word} -----BEGIN RSA PRIVATE KEY-----\nplanted\n-----END`)).not.toContain("planted");
});
