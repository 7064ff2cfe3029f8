import { expect, it } from "vitest";
import {
  chart,
  failing,
  filesOf,
  holdsAtAnyLayer,
  installed,
  object,
  record,
  reportOn,
  retaken,
  sourceOf,
} from "@/fixtures";
import { toBase64 } from "@/lib/helm/record";
import { subjectMasker } from "@/lib/redact/subject";
import { MASK } from "@/lib/redact/text";
import { Inspector } from "./inspector";
import { secretHoldersOf } from "./secrets";

const PLANTED = "planted-Zx81";
const ERROR = `the webhook "a.test" denied the request: ${PLANTED} is too weak`;
const rendered = (key: string, value: string) =>
  `apiVersion: v1\nkind: Secret\nmetadata: {name: web}\ndata: {${key}: ${toBase64(value)}}\n`;
const secret = (key: string, value: string) => object("v1", "Secret", "extra", { data: { [key]: toBase64(value) } });

it.each([
  ["a rendered Secret", [failing(ERROR), record(1, "deployed", { body: { manifest: rendered("a", PLANTED) } })]],
  [
    "a hook's Secret",
    [failing(ERROR), record(1, "deployed", { body: { hooks: [{ manifest: rendered("a", PLANTED) }] } })],
  ],
  [
    "a file in a rendered Secret",
    [failing(ERROR), record(1, "deployed", { body: { manifest: rendered("a.ini", `[db]\npassword = ${PLANTED}\n`) } })],
  ],
  [
    "a values Secret, with no release yet",
    [failing(ERROR, chart({ valuesSecrets: [{ name: "extra", keys: ["a"] }] })), secret("a", `motd: ${PLANTED}`)],
  ],
  ["a repository's login", [failing(ERROR, chart({ authSecret: { name: "extra" } })), secret("password", PLANTED)]],
  ["a list in set", failing(ERROR, chart({ set: { users: `{${PLANTED}}` } }))],
])("a finding and a snapshot hide what Helm quotes of %s", async (_, scene) => {
  const files = filesOf(scene);
  const report = JSON.stringify(await reportOn(files));
  expect(report).toContain(`${MASK} is too weak`);
  expect(report).not.toContain(PLANTED);
  expect(holdsAtAnyLayer(Buffer.concat([...(await retaken(files)).values()]), PLANTED)).toBe(false);
});

it("a summary loses what its evidence shows to be a secret", async () => {
  const { findings } = await reportOn(filesOf(failing("cannot log in with password: plantedword")));
  expect(findings[0]?.summary).toContain(`password: ${MASK}`);
});

it("knows the secrets of the release, of a draft and of what was only rendered", async () => {
  const inspector = new Inspector(
    sourceOf(filesOf(installed(chart(), { body: { manifest: rendered("a", "Stored-1") } }))),
  );
  await inspector.settled();
  const holders = await secretHoldersOf(
    inspector,
    { kind: "HelmChart", namespace: "kube-system", name: "web" },
    {
      versions: [{ chart: chart({ set: { a: "Drafted-2" } }) }],
      releases: [{ manifest: rendered("a", "Rendered-3") }],
    },
  );
  inspector.close();
  expect(subjectMasker(holders).text("Stored-1 Drafted-2 Rendered-3")).toBe(`${MASK} ${MASK} ${MASK}`);
});
