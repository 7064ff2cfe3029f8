import nextVitals from "eslint-config-next/core-web-vitals";
import nextTypeScript from "eslint-config-next/typescript";

const PURE = ["kube", "yaml", "helm", "redact", "manifest", "site", "diagnose"];
const LAYERS = [...PURE, "cluster", "inspect", "rehearsal", "change", "upgrade", "server", "cli"];
const IO_MODULES = ["fs", "fs/*", "http", "https", "net", "tls", "dns", "child_process"].map((name) => `node:${name}`);
const TESTS = ["**/*.test.ts", "**/*.spec.ts"];
const REACT_RULES = nextVitals
  .flatMap(({ rules = {} }) => Object.keys(rules))
  .filter((name) => name.startsWith("react"));

const foldersOf = (layers) => layers.flatMap((layer) => [`@/lib/${layer}/*`]);

function mayImport(layer) {
  if (layer === "kube" || layer === "yaml") return [layer];
  if (layer === "cluster") return ["kube", "yaml", "helm", "redact", "manifest", "site", "cluster"];
  return LAYERS.slice(0, LAYERS.indexOf(layer) + 1);
}

function boundary(files, patterns) {
  const climbing = { regex: "^\\.\\./", message: "Import other folders through @/, so that the boundaries hold." };
  return {
    files,
    ignores: TESTS,
    rules: { "@typescript-eslint/no-restricted-imports": ["error", { patterns: [climbing, ...patterns] }] },
  };
}

const layerBoundaries = LAYERS.map((layer) =>
  boundary(
    [`lib/${layer}/**`],
    [
      {
        group: [
          ...foldersOf(LAYERS.filter((other) => !mayImport(layer).includes(other))),
          "@/app/*",
          "@/components/*",
          "@/e2e/*",
        ],
        message: `lib/${layer} may import only: ${mayImport(layer).join(", ")}.`,
      },
      ...(PURE.includes(layer) ? [{ group: IO_MODULES, message: `lib/${layer} does no I/O.` }] : []),
    ],
  ),
);

const config = [
  { ignores: [".next", "dist", "next-env.d.ts", "test-results", "playwright-report"] },
  ...nextVitals,
  ...nextTypeScript,
  // React's rules are most of the linter's time, and find nothing where there is no React.
  { files: ["{lib,e2e,fixtures,scripts}/**"], rules: Object.fromEntries(REACT_RULES.map((name) => [name, "off"])) },
  { rules: { "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true }] } },
  {
    files: ["**/*.ts", "**/*.tsx"],
    ignores: TESTS,
    rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] },
  },
  ...layerBoundaries,
  boundary(
    ["app/**"],
    [
      {
        group: foldersOf(LAYERS.filter((layer) => layer !== "server")),
        message: "app imports only lib/server and components.",
      },
    ],
  ),
  boundary(
    ["components/**"],
    [
      {
        group: foldersOf(LAYERS.filter((layer) => !PURE.includes(layer))),
        allowTypeImports: true,
        message: "components take only types and pure code from lib.",
      },
    ],
  ),
  {
    files: ["e2e/sandbox/**"],
    rules: {
      "no-restricted-imports": [
        "error",
        { patterns: [{ regex: "(^@|\\.\\.)/lib/", message: "The sandbox shares no logic with the product." }] },
      ],
    },
  },
];

export default config;
