import { describe, expect, it } from "vitest";
import { gzipSync } from "node:zlib";
import {
  annotated,
  archive,
  chart,
  config,
  declaring,
  event,
  holdsAtAnyLayer,
  inline,
  node,
  object,
  pod,
} from "@/fixtures";
import { readChartContent } from "@/lib/helm/archive";
import { toBase64 } from "@/lib/helm/record";
import { writeTarGz } from "@/lib/helm/tar";
import { maskObject } from "./object";
import { hideAll } from "./text";
import { patternMasker } from "./tree";

const masker = patternMasker(hideAll);
const PLANTED = "planted-value";
const packing = (files: Record<string, string>) => chart(inline(archive("web", files)));
const subchart = Buffer.from(archive("db", { "values.yaml": `password: ${PLANTED}` }), "base64");
const nested = writeTarGz(
  new Map([
    ["web/Chart.yaml", Buffer.from("name: web")],
    ["web/charts/db.tgz", subchart],
  ]),
);
const applied = gzipSync(JSON.stringify({ spec: { set: { a: PLANTED } } })).toString("base64");

describe("maskObject", () => {
  it.each([
    ["set, under any name", chart({ set: { motd: PLANTED } })],
    ["structured values", config({ values: { db: { password: PLANTED } } })],
    ["a repository's login", chart({ repo: `https://bot:${PLANTED}@a.test` })],
    ["a chart's signed URL", chart({ chart: `https://a.test/web.tgz?token=${PLANTED}` })],
    ["kubectl's copy", chart({}, declaring({ a: PLANTED }))],
    ["wrangler's copy", chart({}, annotated({ "objectset.rio.cattle.io/applied": applied }))],
    ["an archive's values", packing({ "values.yaml": `token: ${PLANTED}` })],
    ["an archive's Secret", packing({ "templates/a.yaml": `kind: Secret\ndata:\n  a: ${toBase64(PLANTED)}` })],
    ["a template's default", packing({ "templates/a.yaml": `a: {{ .Values.password | default "${PLANTED}" }}` })],
    ["a schema's default", packing({ "values.schema.json": `{"properties":{"password":{"default":"${PLANTED}"}}}` })],
    ["a packed subchart", chart(inline(nested.toString("base64")))],
    ["content that is no archive", chart(inline(toBase64(PLANTED)))],
    ["a Secret", object("v1", "Secret", "a", { data: { a: toBase64(PLANTED) }, stringData: { b: PLANTED } })],
    ["a ConfigMap", object("v1", "ConfigMap", "a", { data: { "a.yaml": `token: ${PLANTED}`, password: PLANTED } })],
    ["a pod's arguments", pod("a", { spec: { containers: [{ args: ["--set-string", `motd=${PLANTED}`] }] } })],
    [
      "a pod's proxy",
      pod("a", { spec: { containers: [{ env: [{ name: "HTTP_PROXY", value: `http://a:${PLANTED}@p` }] }] } }),
    ],
    [
      "a node's arguments",
      node("a", [], annotated({ "k3s.io/node-args": `["server","--etcd-s3-session-token","${PLANTED}"]` })),
    ],
    ["a field at the top", object("dex.coreos.com/v1", "OAuth2Client", "a", { secret: PLANTED })],
    ["a key beside a path", config({ values: { api: { key: `${PLANTED}-AbCdEf123456`, path: "/v1" } } })],
    ["an Event", event(chart(), "ApplyJob", `from https://bot:${PLANTED}@a.test`)],
  ])("masks %s", (_, raw) => {
    const holds = (value: object): boolean => holdsAtAnyLayer(Buffer.from(JSON.stringify(value)), PLANTED);
    const masked = maskObject(raw, masker);
    expect([holds(raw), holds(masked)]).toEqual([true, false]);
    expect(maskObject(masked, masker)).toEqual(masked);
  });

  it("keeps what verdicts read", () => {
    const raw = chart({
      authSecret: { name: "login" },
      valuesSecrets: [{ name: "a", keys: ["b"] }],
      set: { replicas: 2 },
      values: { refs: ["tls.crt", "adminPassword", "S3_ACCESS_KEY"].map((key) => ({ name: "login", key })) },
    });
    expect(maskObject(raw, masker)).toEqual(raw);
  });

  it("keeps the values that a template reads", () => {
    const template = "kind: Secret\ndata:\n  password: {{ .Values.auth.password | b64enc }}\n";
    const { spec } = maskObject(
      { kind: "HelmChart", spec: { chartContent: archive("web", { "templates/a.yaml": template }) } },
      masker,
    );
    expect(readChartContent(spec.chartContent).files.get("templates/a.yaml")?.toString()).toBe(template);
  });
});
