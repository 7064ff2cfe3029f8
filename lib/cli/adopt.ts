import type { Preview } from "@/lib/change/preview";
import { Failure } from "@/lib/kube/failure";
import { describeRef } from "@/lib/kube/refs";
import { decodeText } from "@/lib/yaml/decode";
import { requireInput, STDIN } from "./input";
import { tell } from "./output";
import { changeContextOf, exitingOnRefusal, previewThenApply, type WriteOptions } from "./write";

export interface AdoptOptions extends WriteOptions {
  release: string;
  file?: string[];
  detach?: boolean;
  rerun?: boolean;
  undo?: boolean;
}

const MAX_INPUT_BYTES = 64 * 2 ** 20;

async function readText(path: string): Promise<string> {
  return decodeText(await requireInput(path, MAX_INPUT_BYTES));
}

/** `--undo` removes marks and cannot know what they replaced, so say that now. */
function tellReplacedMarks({ writes }: Preview): void {
  for (const { object, diff } of writes) {
    const replaced = diff.filter(({ type, text }) => type === "removed" && /managed-by|meta\.helm\.sh/.test(text));
    if (replaced.length > 0)
      tell(
        `To undo this fully, put back on ${describeRef(object)}: ${replaced.map(({ text }) => text.trim()).join(", ")}`,
      );
  }
}

export async function runAdopt(words: string[], options: AdoptOptions): Promise<number> {
  const context = changeContextOf(options);
  const paths = [...(options.file ?? []), ...(words.includes(STDIN) ? [STDIN] : [])];
  const texts = await Promise.all(paths.map(readText));
  return exitingOnRefusal(async () => {
    const parts = options.release.split("/");
    const [namespace = "", name = ""] = parts.length === 1 && options.namespace ? [options.namespace, ...parts] : parts;
    if (!name || parts.length > 2)
      throw new Failure("invalid", `--release takes NAMESPACE/NAME, not "${options.release}".`);
    const objects = [...words.filter((word) => word !== STDIN), ...texts].join(texts.length > 0 ? "\n---\n" : "\n");
    const { detach, rerun, undo: disown } = options;
    const { exitCode, preview, applied } = await previewThenApply(
      context,
      { type: "adopt", release: { namespace, name }, objects, detach, rerun, disown },
      options,
    );
    if (applied && !disown) tellReplacedMarks(preview);
    return exitCode;
  });
}
