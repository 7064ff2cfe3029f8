import { describe, expect, it } from "vitest";
import fc from "fast-check";
import { parseValues } from "@/lib/helm/values";
import { leavesOf } from "@/lib/kube/json";
import type { JsonMap } from "@/lib/kube/types";
import { toYaml } from "@/lib/yaml/write";
import { hideAll } from "./text";
import { patternMasker } from "./tree";
import { maskYaml } from "./values";

const mask = (text: string): string => maskYaml(text, patternMasker(hideAll));
const shapeOf = (text: string): string[][] => leavesOf(parseValues(text).values ?? {}).map(({ path }) => path);

describe("maskYaml", () => {
  it.each([
    ["a nested key", "db:\n  password: planted\n"],
    ["a subtree", "credentials:\n  cloud: [planted]\n"],
    ["an env list", "env:\n  - name: DB_PASSWORD\n    value: planted\n"],
    ["an env list of strings", "env:\n  - API_TOKEN=planted\n"],
    ["a command line", "args: [--token, planted]\n"],
    ["a URL", "url: postgres://app:planted@db/app\n"],
    ["a comment", "# password: planted\na: 1\n"],
    ["a comment after the value", "password: new # was planted\n"],
    ["a comment in a list", "a:\n  # token: planted\n  - 1\n"],
    ["a text of comments only", "# password: planted\n"],
    ["an anchor under a harmless key", "shared: &p planted\ndb:\n  password: *p\n"],
    ["a merged map", "base: &b {user: planted}\ncredentials:\n  <<: *b\n"],
    ["a key given twice", "db:\n  password: planted\ndb:\n  host: a\n"],
    ["a value that a merge overrides", "db:\n  <<: {password: planted}\n  password: ''\n"],
    ["a key of many lines", "tls:\n  key: |\n    planted\n    planted\n"],
    ["a private key under any name", "pem: |\n  -----BEGIN PRIVATE KEY-----\n  planted\n  -----END PRIVATE KEY-----\n"],
    ["a file inside a value", "config: |\n  [db]\n  password = planted\n"],
    ["a key of many lines inside a value", "config: |\n  password: |\n    planted\n  port: 1\n"],
    ["an env list inside a string", "extraEnv: |\n  - name: DB_PASSWORD\n    value: planted\n"],
    ["a Secret among other objects", "extraObjects:\n  - {kind: Secret, data: {host: planted}}\n"],
    ["a Secret as a string", "extraObjects:\n  - |\n    kind: Secret\n    data:\n      host: planted\n"],
    ["a hash under any name", "users:\n  - bob:$apr1$planted$aaaaaaaaaaaaaaaaaaaaaa\n"],
    [
      "keys that run words together",
      "{rootpw: planted, dbpass: planted, accountkey: planted, SERVICE_KEY_name: planted}",
    ],
    ["a password named after its owner", "passwords: {registry: planted}"],
    ["a second document", "a: 1\n---\ntoken: planted\n"],
    ["text that does not parse", "a: [planted\n"],
  ])("masks %s", (_, text) => {
    const masked = mask(text);
    expect(masked).not.toContain("planted");
    expect(shapeOf(masked)).toEqual(shapeOf(text));
    expect(mask(masked)).toBe(masked);
  });

  it("returns a text without secrets untouched", () => {
    const text =
      "# sizes\nreplicas:   2\nexistingSecret: db\ntolerations: [{key: a, operator: Exists}]\npassword: ''\n";
    expect(mask(text)).toBe(text);
  });

  it.each([
    "passwordUpdateJob: {backoffLimit: 10, image: {repository: a/b}, podSecurityContext: {runAsUser: 1001}}",
    "password: {minLength: 12, iterations: 100000}",
    "{passwordMinLength: 12, maxTokens: 204800, allowEmptyPassword: 'yes'}",
    "{tlsSecret: web, secret: web-tls, envFromSecret: web, auth: {existingSecret: db, passwordKey: db-password}}",
    "credentials: {bucket: backups, region: eu-west-1, endpoint: 'https://s3.example.test'}",
    "{tlsKey: /certs/tls.key, token: '${TOKEN}', password: '{{ .Values.global.password }}'}",
    "annotations: {secret.reloader.stakater.com/reload: web}",
  ])("leaves %s readable", (text) => {
    expect(mask(text)).toBe(text);
  });

  it("masks a number that is a password", () => {
    expect(mask("{password: 123, passwords: {bob: 4711}}")).not.toMatch(/\d/);
  });

  it("keeps the line of a fault", () => {
    const text = "a: 1\nb: 2\n\tc: planted";
    expect(parseValues(mask(text)).problem?.line).toBe(parseValues(text).problem?.line);
  });

  it("masks a password at any depth", () => {
    const path = fc.array(fc.constantFrom("a", "name", "labels", "key", "value", "yes", "1"), { maxLength: 4 });
    fc.assert(
      fc.property(path, fc.string(), (keys, tail) => {
        const values = keys.reduce<JsonMap>((child, key) => ({ [key]: child }), { password: `planted${tail}` });
        expect(mask(toYaml(values))).not.toContain("planted");
      }),
      { seed: 7 },
    );
  });
});
