// Writes docs/causes.md and the Code type from the rules. Run it with: npm run causes
import { writeFileSync } from "node:fs";
import { causesMarkdown } from "@/lib/diagnose/causes-markdown";
import { codeSource } from "@/lib/diagnose/code-source";

writeFileSync(new URL("../docs/causes.md", import.meta.url), causesMarkdown());
writeFileSync(new URL("../lib/manifest/code.ts", import.meta.url), codeSource());
