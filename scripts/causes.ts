// Writes docs/causes.md from the rules. Run it with: npx tsx scripts/causes.ts
import { mkdirSync, writeFileSync } from "node:fs";
import { causesMarkdown } from "@/lib/diagnose/causes-markdown";

const docs = new URL("../docs/", import.meta.url);
mkdirSync(docs, { recursive: true });
writeFileSync(new URL("causes.md", docs), causesMarkdown());
