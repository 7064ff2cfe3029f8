import { LINT_CODES } from "./manual";
import { RULES } from "./registry";
import { UPGRADE_CODES } from "./upgrade-codes";

/** The text of lib/manifest/code.ts. A rule's type hides its literal code, so the union is written out. */
export function codeSource(): string {
  const members = [...RULES, ...LINT_CODES, ...Object.values(UPGRADE_CODES)].map(({ code }) => `  | "${code}"`).sort();
  return `// Generated from the rules and lint's codes by \`npm run causes\`.\nexport type Code =\n${members.join("\n")};\n`;
}
