import { constants, crc32, deflateRawSync } from "node:zlib";
import { type Api, paths } from "@/e2e/sandbox";
import { stringify } from "yaml";
import { addDeployment, addHelmChart, forEach, TARGET } from "./charts";
import {
  type ChartFile,
  CRD_FILES,
  CRDS,
  DEFAULTS,
  README,
  renderedOf,
  SCHEMA,
  TEMPLATES,
  valuesOf,
} from "./heavy-chart";
import { deployment, recordOf } from "./release";

/** Writes heavy releases into a bare API server. */

interface Piece {
  plain: Buffer;
  packed: Buffer;
}

function pieceOf(text: string): Piece {
  const plain = Buffer.from(text);
  return { plain, packed: deflateRawSync(plain, { finishFlush: constants.Z_SYNC_FLUSH }) };
}

/** One gzip stream of pieces that were compressed beforehand. Compressing each record would take most of a run. */
function gzipOf(pieces: Piece[]): Buffer {
  const trailer = Buffer.alloc(8);
  trailer.writeUInt32LE(pieces.reduce((sum, { plain }) => crc32(plain, sum), 0));
  trailer.writeUInt32LE(
    pieces.reduce((size, { plain }) => size + plain.length, 0),
    4,
  );
  const header = Buffer.from([0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff]);
  return Buffer.concat([header, ...pieces.map(({ packed }) => packed), deflateRawSync(""), trailer]);
}

const stored = (files: ChartFile[], folder = ""): object[] =>
  files.map(({ name, text }) => ({ name: folder + name, data: btoa(text) }));
const documents = (chart: string, texts: string[]): string =>
  texts.map((text, index) => `---\n# Source: ${chart}/templates/${index}.yaml\n${text}`).join("");
const inString = (text: string): string => JSON.stringify(text).slice(1, -1);

/** From the chart's files to the start of the manifest. Some charts render their CRDs, and some have a `crds` folder. */
const BODIES = [true, false].map((isTemplated) => {
  const chart = {
    values: { ...DEFAULTS, adminPassword: "" },
    schema: btoa(SCHEMA),
    templates: [...stored(TEMPLATES), ...stored(isTemplated ? CRD_FILES : [], "templates/")],
    files: [...stored([README]), ...stored(isTemplated ? [] : CRD_FILES, "crds/")],
  };
  const crds = documents("heavy", isTemplated ? CRD_FILES.map(({ text }) => text) : []);
  return pieceOf(`${JSON.stringify(chart).slice(1)},"manifest":"${inString(crds)}`);
});

const [ANY_NAME, ANY_VERSION] = ["any-name", "any-version"];
const MANIFEST = renderedOf(ANY_NAME, ANY_VERSION).map(({ object }) => stringify(object, { lineWidth: 0 }));
const versionOf = (revision: number): string => `1.${revision}.0`;

/** Every revision is of a new version of the chart, and no two releases have the same chart. */
export function heavyRecord(name: string, index: number, revision: number, status: string): object {
  const version = versionOf(revision);
  const info = { status, last_deployed: new Date().toISOString(), description: "Upgrade complete" };
  const head = { name, namespace: TARGET, version: revision, info, config: valuesOf(name) };
  const metadata = { apiVersion: "v2", name, version };
  const texts = MANIFEST.map((text) =>
    text
      .replaceAll(ANY_NAME, name)
      .replace(ANY_VERSION, version)
      .replace(btoa(`Pw-${ANY_NAME}-93kx`), btoa(`Pw-${name}-93kx`)),
  );
  const pieces = [
    pieceOf(`${JSON.stringify(head).slice(0, -1)},"chart":{"metadata":${JSON.stringify(metadata)},`),
    BODIES[index % BODIES.length] as Piece,
    pieceOf(`${inString(documents(name, [...texts, deployment(name, "1", version, "8080")]))}"}`),
  ];
  return recordOf(TARGET, name, revision, status, gzipOf(pieces));
}

export function addCrds(api: Api): Promise<void> {
  return forEach(CRDS, (crd) => api.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", crd));
}

export async function addHeavyChart(api: Api, name: string, index: number, revisions: number): Promise<void> {
  await addHelmChart(api, name, { version: versionOf(revisions), valuesContent: stringify(valuesOf(name)) });
  for (let revision = 1; revision <= revisions; revision++) {
    const status = revision < revisions ? "superseded" : "deployed";
    await api.create(paths.secrets(TARGET), heavyRecord(name, index, revision, status));
  }
  for (const { plural, object } of renderedOf(name, versionOf(revisions)))
    await api.as("helm").create(`${paths.namespaces}/${TARGET}/${plural}`, object);
  await addDeployment(api, name, TARGET);
}
