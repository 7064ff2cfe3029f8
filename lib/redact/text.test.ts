import { describe, expect, it } from "vitest";
import fc from "fast-check";
import { MASK, maskText } from "./text";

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

  it.each(["eyJhbGciOiJub25lIn0.eyJzdWIiOiJ0ZXN0In0.c2ln", `ghp_${"a".repeat(36)}`, `K10${"0".repeat(64)}::server:a`])(
    "knows the token %s by its form",
    (token) => {
      expect(maskText(`got ${token} here`)).toBe(`got ${MASK} here`);
    },
  );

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
