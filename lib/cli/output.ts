import { type FailureInfo, failureInfoOf } from "@/lib/kube/failure";
import { plainText } from "@/lib/kube/text";
import { styleText } from "node:util";

/** Terminal output. Cluster text is stripped of escapes before any colour is added. */

type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";

export function paint(style: Style, text: string): string {
  const plain = plainText(text);
  return process.stdout.isTTY && !process.env.NO_COLOR ? styleText(style, plain) : plain;
}

export function indent(text: string, prefix: string): string {
  return plainText(text).trimEnd().replace(/^/gm, prefix);
}

export function print(...lines: string[]): void {
  process.stdout.write(`${lines.join("\n")}\n`);
}

/** Progress and errors, which must stay out of JSON. */
export function tell(text: string): void {
  process.stderr.write(`${plainText(text)}\n`);
}

export function printJson(value: object): void {
  print(JSON.stringify(value, null, process.stdout.isTTY ? 2 : undefined));
}

export function describeFailure({ message, cure, command }: FailureInfo): string {
  return [message, cure, command && `  ${command}`].filter(Boolean).join("\n");
}

export function printFailure(error: unknown): void {
  tell(`refloat: ${describeFailure(failureInfoOf(error))}`);
}
