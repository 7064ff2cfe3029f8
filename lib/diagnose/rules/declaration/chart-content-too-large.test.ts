import { archive, chart, inline, installed, testRule } from "@/fixtures";
import { chartContentTooLarge } from "./chart-content-too-large";

const padded = (length: number): string => archive("web").padEnd(length, "\n");

testRule(chartContentTooLarge, {
  fires: {
    "one byte too many": [
      chart(inline(padded(2 ** 20 + 1))),
      "1 MiB",
      { mentions: "/var/lib/rancher/k3s/server/static/" },
    ],
    "an upgrade, with the old Job still there": [installed(chart(inline(padded(2 ** 20 + 1)))), "1 MiB"],
  },
  silent: { "content that just fits": [installed(chart(inline(padded(2 ** 20)))), "healthy"] },
});
