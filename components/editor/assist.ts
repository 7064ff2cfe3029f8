import { getIn, isMap } from "@/lib/kube/json";
import { truncate } from "@/lib/kube/text";
import type { JsonMap, Schema } from "@/lib/kube/types";
import { schemaAt } from "@/lib/manifest/schema-at";
import {
  autocompletion,
  type Completion,
  type CompletionContext,
  type CompletionResult,
} from "@codemirror/autocomplete";
import type { EditorState, Extension } from "@codemirror/state";
import { hoverTooltip } from "@codemirror/view";
import { keyOfLine, parentPathOf } from "./key-path";

/** Completion and help, from the CRD's schema and the chart's default values. */

export interface Knowledge {
  spec?: Schema;
  defaults?: JsonMap;
  /** Those that the chart's repository has, newest first. */
  versions?: string[];
}

function pathAt({ doc }: EditorState, position: number): (string | number)[] {
  const line = doc.lineAt(position);
  return parentPathOf(doc.sliceString(0, line.from).split("\n"), line.text);
}

function keysAt(path: (string | number)[], { spec, defaults }: Knowledge): Completion[] {
  if (path[0] !== "spec") return [];
  if (path[1] === "valuesContent" || path[1] === "values") {
    const known = getIn(defaults, path.slice(2));
    return Object.entries(isMap(known) ? known : {}).map(([label, value]) => ({
      label,
      apply: `${label}: `,
      detail: isMap(value) ? undefined : truncate(JSON.stringify(value), 30),
    }));
  }
  return Object.entries(schemaAt(spec, path.slice(1))?.properties ?? {}).map(([label, { type, description }]) => ({
    label,
    apply: `${label}: `,
    detail: type,
    info: description,
  }));
}

function complete(context: CompletionContext, knowledge: Knowledge): CompletionResult | null {
  const line = context.state.doc.lineAt(context.pos);
  const [, key, word] =
    /^ *(?:- +)?(?:([\w.-]+): +)?([\w.-]*)$/.exec(line.text.slice(0, context.pos - line.from)) ?? [];
  if (word === undefined || (!word && !context.explicit)) return null;
  const path = pathAt(context.state, context.pos);
  if (key === "version" && path.join() === "spec") {
    // Unquoted, 1.10 would be a number. The boost keeps the newest first.
    const options = (knowledge.versions ?? []).map((label, i) => ({
      label,
      apply: `"${label}"`,
      boost: Math.max(-99, 99 - i),
    }));
    return { from: context.pos - word.length, options, validFor: /^[\w.-]*$/ };
  }
  const field = key && path[0] === "spec" ? schemaAt(knowledge.spec, [...path.slice(1), key]) : undefined;
  const values = field?.enum ?? (field?.type === "boolean" ? [true, false] : []);
  // An enum can hold the text "true", which needs its quotes.
  const spell = (value: unknown): string => (value === "true" || value === "false" ? `"${value}"` : String(value));
  const options = key
    ? values.map((value) => ({ label: String(value), apply: spell(value) }))
    : keysAt(path, knowledge);
  return { from: context.pos - word.length, options, validFor: /^[\w.-]*$/ };
}

export function assist(knowledge: Knowledge): Extension {
  const help = hoverTooltip(({ state }, position) => {
    const line = state.doc.lineAt(position);
    const found = keyOfLine(line.text);
    const path = pathAt(state, position);
    const isOnKey = found && position - line.from <= found.from + found.key.length;
    const text =
      isOnKey && path[0] === "spec" ? schemaAt(knowledge.spec, [...path.slice(1), found.key])?.description : undefined;
    if (!found || !text) return null;
    return {
      pos: line.from + found.from,
      end: line.from + found.from + found.key.length,
      create: () => ({
        dom: Object.assign(document.createElement("p"), { textContent: text, className: "max-w-sm p-2" }),
      }),
    };
  });
  return [autocompletion({ override: [(context) => complete(context, knowledge)], icons: false }), help];
}
