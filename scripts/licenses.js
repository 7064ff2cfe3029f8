// Gathers the licences of the packages that end up in dist/.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { build } from "esbuild";

export const LICENSES_FILE = "dist/THIRD-PARTY-LICENSES";

const LICENSE_NAME = /^(licen[cs]e|copying|notice)(?!.*\.[cm]?js$)/i;
/** The style sheet takes these in. */
const IN_STYLES = ["node_modules/tailwindcss", "node_modules/@fontsource-variable/inter"];

function filesUnder(folder) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name).replaceAll("\\", "/"));
}

function packageOf(file) {
  return /^(.*node_modules\/(?:@[^/]+\/)?[^/]+)\//.exec(file)?.[1] ?? [];
}

/** Next does not say what it bundled, so this follows the same imports, with none left out as unused. */
async function importsOfDashboard() {
  const routes = filesUnder("app").filter((file) => /(?<!\.test)\.tsx?$/.test(file));
  const { metafile } = await build({
    stdin: {
      contents: [...routes, "proxy.ts", "instrumentation.ts"].map((file) => `import "./${file}";`).join("\n"),
      resolveDir: ".",
    },
    bundle: true,
    write: false,
    metafile: true,
    platform: "node",
    alias: { "@": "." },
    external: ["next", "*.css"],
    logLevel: "error",
  });
  return Object.keys(metafile.inputs);
}

function textsIn(folder) {
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && LICENSE_NAME.test(entry.name))
    .map(({ name }) => readFileSync(join(folder, name), "utf8").trim());
}

function noticeOf(folder) {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const text = textsIn(folder).join("\n\n");
  if (!text && !license) throw new Error(`${name} is bundled, but states no licence.`);
  const by = author ? `, by ${author.name ?? author}` : "";
  return [`${name} ${version}`, text || `Under the ${license} licence${by}. Its package holds no text of it.`];
}

/** The notices in the folders under `root`, which `program` has inside it. */
export function noticesUnder(root, program) {
  const folders = filesUnder(root)
    .filter((file) => LICENSE_NAME.test(file.split("/").at(-1)))
    .map(dirname);
  return [...new Set(folders)]
    .sort()
    .map((folder) => [`${relative(root, folder) || program} (in ${program})`, textsIn(folder).join("\n\n")]);
}

/** Each text once, under all the names that have it. */
export function sectionsOf(notices) {
  const namesByText = new Map();
  for (const [name, text] of notices) namesByText.set(text, [...(namesByText.get(text) ?? []), name]);
  return [...namesByText]
    .map(([text, names]) => `${"=".repeat(80)}\n${names.join("\n")}\n\n${text.trim()}\n\n`)
    .join("");
}

/** `inputs` are the files that the command was bundled from. */
export async function licensesOf(inputs) {
  const copied = filesUnder("dist/server/node_modules").map((file) => file.slice("dist/server/".length));
  const folders = [...IN_STYLES, ...[...inputs, ...copied, ...(await importsOfDashboard())].flatMap(packageOf)];
  const packages = [...new Set(folders)].filter((folder) => existsSync(join(folder, "package.json"))).sort();
  // Next has its own copies of many packages, and inlines some of them.
  const notices = [...packages.map(noticeOf), ...noticesUnder("node_modules/next/dist/compiled", "next")];
  return `Refloat bundles some or all of each of these packages.\n\n${sectionsOf(notices)}`;
}
