// npm run bench [-- PART...]: measures Refloat beside its peers, on real API servers.
import { cpus, loadavg, totalmem } from "node:os";
import { benchHeavy } from "./heavy";
import { benchFleet, benchLight } from "./light";
import { benchLimits } from "./limits";
import { benchRehearsal } from "./rehearsal";
import { format } from "./table";

const PARTS: Record<string, () => Promise<string>> = {
  "heavy-30": () => benchHeavy({ charts: 30, revisions: 10 }),
  // With ten revisions, the API server would need more than 10 GB.
  "heavy-300": () => benchHeavy({ charts: 300, revisions: 3 }),
  light: () => benchLight([1000], "commands"),
  limits: benchLimits,
  pages: () => benchLight([100, 1000], "all"),
  fleet: benchFleet,
  rehearsal: benchRehearsal,
  "light-10000": () => benchLight([1000, 10_000], "commands"),
};
const USUAL = ["heavy-30", "heavy-300", "light", "limits"];

const asked = process.argv.length > 2 ? process.argv.slice(2) : USUAL;
const unknown = asked.find((name) => !Object.hasOwn(PARTS, name));
if (unknown) {
  console.error(`There is no part named ${unknown}. The parts are: ${Object.keys(PARTS).join(", ")}.`);
  process.exit(2);
}

const machine = `${cpus().length} cores of ${cpus()[0]?.model}, ${format(totalmem() / 2 ** 30)} GB, Node ${process.version}`;
console.log(`${machine}; load average ${loadavg()[0]?.toFixed(1)} at the start.`);
for (const name of asked) {
  console.error(`Measuring ${name}.`);
  console.log(`\n${await PARTS[name]?.()}`);
}
