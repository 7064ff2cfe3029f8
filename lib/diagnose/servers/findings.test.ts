import { expect, test } from "vitest";
import { addon, chart, event, filesOf, outcomeOf, reportOn, retaken, startedWith } from "@/fixtures";
import { appliedAddon, CONFIG_MAP, logLine, MANIFESTS, servers } from "@/fixtures/servers";

/** What a server's files and log add to the rules that need neither, and what lint's codes become in a verdict. */

const SERVER = "Server/server-1";
const BROKEN = `${CONFIG_MAP}  mtu: {{ MTU }}\n`;
const holding = (manifests, more) => servers({ manifests, ...more });
const [fresh, applied] = [addon("app"), appliedAddon("app")];
const parseWarning = (about) => event(about, "ParseManifestFailed", "yaml: line 3: did not find expected key");
const refusal = `Failed to process config: failed to process ${MANIFESTS}/b.yaml: yaml: bad, failed to process ${MANIFESTS}/app.yaml: failed to create shop/app /v1, Kind=ConfigMap for  kube-system/app: namespaces "shop" not found`;
const syncError = (error, minutes?) =>
  servers({
    log: [
      logLine(
        `error syncing 'kube-system/web': handler helm-controller-chart-registration: ${error}, requeuing`,
        minutes,
      ),
    ],
  });
const JOB = "kube-system/helm-install-web batch/v1, Kind=Job for helm-controller-chart-registration kube-system/web";

const RACE = 'failed to create shop /v1, Kind=Namespace for  kube-system/app: namespaces "shop" already exists';
const lostRace = (text) => [
  applied,
  event(applied, "ApplyManifestFailed", RACE),
  holding(
    { "app.yaml": text },
    { log: [logLine(`Failed to process config: failed to process ${MANIFESTS}/app.yaml: ${RACE}`)] },
  ),
];

test.each([
  ["a race that another server won", lostRace(CONFIG_MAP), "Addon/app", "healthy", ""],
  [
    "the same error, from a copy that is not applied",
    lostRace(`${CONFIG_MAP}  a: b\n`),
    "Addon/app",
    "manifest-rejected",
    "",
  ],
  [
    "a file of values",
    [fresh, holding({ "app.yaml": "replicas: 2" })],
    "Addon/app",
    "manifest-unparsable",
    "no Kubernetes object at line 1",
  ],
  [
    "a name that would be a packaged one",
    holding({ "Traefik.yaml": CONFIG_MAP }),
    SERVER,
    "file-name-invalid",
    "/traefik-config.yaml",
  ],
  ["capitals in a name", holding({ "My App.yaml": CONFIG_MAP }), SERVER, "file-name-invalid", "/my-app.yaml"],
  [
    "the same, in the log alone",
    holding(null, { log: [logLine(`Failed to process config: failed to process ${MANIFESTS}/a_b.yaml: x`)] }),
    SERVER,
    "file-name-invalid",
    "a-b.yaml",
  ],
  ["a bad name that is skipped", holding({ "A.yaml": CONFIG_MAP, "A.yaml.skip": {} }), SERVER, "file-not-read", ""],
  [
    "faults side by side",
    holding({ "A.yaml": CONFIG_MAP }, { etc: { "config.yaml": "[" } }),
    SERVER,
    "config-unparsable file-name-invalid",
    "",
  ],
  ["a file without an Addon", holding({ "app.yaml": CONFIG_MAP }), SERVER, "manifest-never-applied", "has no Addon"],
  ["a new file", holding({ "app.yaml": { text: CONFIG_MAP, minutes: 0.1 } }), SERVER, "working", "apply app.yaml"],
  [
    "a file newer than the snapshot",
    holding({ "app.yaml": { text: CONFIG_MAP, minutes: -60 } }),
    SERVER,
    "healthy",
    "newer than",
  ],
  [
    "another cluster's server",
    holding({ "app.yaml": CONFIG_MAP }, { name: "other" }),
    "Server/other",
    "unknown",
    "no node other",
  ],
  [
    "a data-dir on the command line",
    [startedWith("server-1", "server --data-dir /data"), holding({ "app.yaml": CONFIG_MAP })],
    SERVER,
    "unknown",
    "data-dir /data",
  ],
  ["an agent", [startedWith("server-1", "agent"), holding({ "app.yaml": CONFIG_MAP })], SERVER, "healthy", ""],
  [
    "a file that disable will delete",
    [
      appliedAddon("traefik"),
      holding({ "traefik/mine.yaml": CONFIG_MAP }, { etc: { "config.yaml": "disable: traefik" } }),
    ],
    SERVER,
    "file-name-reserved",
    "deletes this file",
  ],
  [
    "RKE2's name on k3s",
    [appliedAddon("rke2-canal"), holding({ "rke2-canal.yaml": CONFIG_MAP })],
    "Addon/rke2-canal",
    "healthy",
    "",
  ],
  [
    "a placeholder",
    [fresh, parseWarning(fresh), holding({ "app.yaml": BROKEN })],
    "Addon/app",
    "manifest-unparsable placeholder-left",
    '"line":7',
  ],
  [
    "a broken edit, with no Event left",
    [applied, holding({ "app.yaml": `${CONFIG_MAP}\tx: y` })],
    "Addon/app",
    "manifest-unparsable",
    "at line 7",
  ],
  [
    "a broken edit that was undone",
    [applied, parseWarning(applied), holding({ "app.yaml": CONFIG_MAP })],
    "Addon/app",
    "healthy",
    "",
  ],
  [
    "a file that was just fixed",
    [fresh, parseWarning(fresh), holding({ "app.yaml": { text: CONFIG_MAP, minutes: 0.1 } })],
    "Addon/app",
    "working",
    "",
  ],
  [
    "a refusal in the log alone",
    [fresh, holding({ "app.yaml": CONFIG_MAP }, { log: [logLine(refusal)] })],
    "Addon/app",
    "manifest-rejected",
    "The ConfigMap app starts here",
  ],
  [
    "bad YAML in the log alone",
    [addon("b"), holding(null, { log: [logLine(refusal)] })],
    "Addon/b",
    "manifest-unparsable",
    "yaml: bad",
  ],
  [
    "a refused Job",
    [chart(), syncError(`failed to create ${JOB}: jobs.batch "helm-install-web" is forbidden: exceeded quota: jobs`)],
    "web",
    "controller-absent",
    "its Job is refused: jobs.batch",
  ],
  [
    "a routine error",
    [chart(), syncError(`failed to update ${JOB}: wait for Job to settle before replacing`)],
    "web",
    "controller-absent",
    "does not seem to be running",
  ],
  [
    "a refusal of an earlier chart",
    [chart(), syncError(`failed to create ${JOB}: denied`, 9000)],
    "web",
    "controller-absent",
    "does not seem to be running",
  ],
])("%s", async (_, scene, subject, outcome, mention) => {
  const files = filesOf(scene);
  const report = await reportOn(files, subject);
  expect(outcomeOf(report)).toBe(outcome);
  expect(JSON.stringify(report)).toContain(mention);
  expect(JSON.stringify(report)).not.toMatch(/undefined|\[object /);
  expect(outcomeOf(await reportOn(await retaken(files), subject)), "in a snapshot").toBe(outcome);
});
