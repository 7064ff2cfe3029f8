import type { Evidence } from "@/lib/diagnose/finding";
import { templateError } from "@/lib/diagnose/rules/apply/template-error";
import { valuesSchemaViolation } from "@/lib/diagnose/rules/apply/values-schema-violation";
import { valuesIgnored } from "@/lib/diagnose/rules/declaration/values-ignored";
import { UPGRADE_CODES } from "@/lib/diagnose/upgrade-codes";
import { isPresent, unique } from "@/lib/kube/collections";
import { formatPath, getIn, jsonEqual, leavesOf, type Path, startsWithPath } from "@/lib/kube/json";
import type { NamespacedName } from "@/lib/kube/refs";
import { listOf, truncateWords } from "@/lib/kube/text";
import type { Json, JsonMap } from "@/lib/kube/types";
import type { Step } from "@/lib/site/step";
import { toYaml } from "@/lib/yaml/write";
import { diffLines } from "diff";
import { describeLoss, effectOf, sizeOf } from "./effects";
import { type UpgradeFinding, upgradeFindingOf, type UpgradeFix } from "./finding";
import {
  type BrokenKey,
  branchesOf,
  isKeys,
  linesFrom,
  omit,
  type Renderers,
  type TriedOverrides,
  withMoves,
} from "./overrides";

/** Words what became of the user's values, and works out the fix and its time. */

export interface OverridesCase {
  chart: NamespacedName;
  /** For people: `traefik 40.1.0`. */
  title: string;
  values: JsonMap;
  render: Renderers;
  /** It is in a Secret, which Refloat neither changes nor quotes. */
  isSecret(path: Path): boolean;
}

const LINES_SHOWN = 6;
const MAX_ERROR_LENGTH = 600;

function keysOf(keys: readonly BrokenKey[]): string {
  return listOf(
    keys.map(({ path }) => formatPath(path)),
    3,
  );
}

function successorsOf(keys: readonly BrokenKey[]): string {
  const paths = keys.flatMap((key) => (key.hint ? [key.hint] : branchesOf(key).map(({ to }) => to)));
  const tops = paths.filter(
    (path) => !paths.some((other) => other.length < path.length && startsWithPath(path, other)),
  );
  return tops.length > 0 ? `; it reads ${listOf(unique(tops.map(formatPath)), 3)}` : "";
}

function shortened(lines: string[]): string[] {
  return lines.length > LINES_SHOWN
    ? [...lines.slice(0, LINES_SHOWN - 1), `and ${lines.length - LINES_SHOWN + 1} more lines`]
    : lines;
}

function evidenceOf(key: BrokenKey, { isSecret }: OverridesCase): Evidence {
  const { path, error, loss, hint } = key;
  const lines = [
    error && truncateWords(error.replace(/^Error: /, ""), MAX_ERROR_LENGTH),
    ...branchesOf(key).map(({ from, to }) => `New key: ${formatPath(from)} → ${formatPath(to)}`),
    hint && `The new chart reads ${formatPath(hint)}, perhaps in another form.`,
    ...(loss && !isSecret(path) ? shortened(describeLoss(loss)) : []),
  ];
  return { source: formatPath(path), text: lines.filter(isPresent).join("\n") || "The new chart does not read it." };
}

/** What no fix of Refloat's brings back. */
function stepsFor(keys: readonly BrokenKey[], { isSecret }: OverridesCase): Step[] {
  return keys.flatMap(({ path, error, moves, hint, loss, lossAfterMoves: left }): Step[] => {
    const name = formatPath(path);
    if (isSecret(path)) return [{ text: `${name} is in a Secret. Change it there.` }];
    if (moves.length === 0 && (!loss || sizeOf(loss) > 0)) {
      const text = hint
        ? `Rewrite ${name} as ${formatPath(hint)}, in the form that the new chart's values.yaml shows.`
        : error
          ? `Change ${name} as the chart's message says, or remove it.`
          : `No key of the new chart was found that does what ${name} does. See the chart's release notes.`;
      return [{ text, tool: "editor" }];
    }
    if (!left || sizeOf(left) === 0) return [];
    const [missing, extra] = [left.added, left.removed].map((lines) => listOf([...lines.values()], 3));
    const text = `The new keys bring back only a part of ${name}.${missing && ` Still missing: ${missing}.`}${extra && ` Not there today: ${extra}.`}`;
    return [{ text, tool: "editor" }];
  });
}

/** Whether today's chart renders the same with the changed values. Undefined if that cannot be tried. */
async function isHarmlessNow(changed: JsonMap, { values, render }: OverridesCase): Promise<boolean | undefined> {
  const [before, after] = [await linesFrom(render.old, values), await linesFrom(render.old, changed)];
  return before && after !== undefined && sizeOf(effectOf(before, after)) === 0;
}

function fixOf(id: string, label: string, { chart }: OverridesCase, keys: BrokenKey[], removals: Path[]): UpgradeFix {
  const copies = keys.flatMap(({ moves }) => moves);
  return { id, label, intent: { type: "move-values", chart, copies, removals: removals.filter(isKeys) } };
}

async function refusedFinding(keys: BrokenKey[], about: OverridesCase): Promise<UpgradeFinding> {
  const { title, values, isSecret } = about;
  // To remove a key that does something, with nothing in its place, is no fix.
  const fixable = keys.filter(
    ({ path, moves, loss }) => !isSecret(path) && (moves.length > 0 || (loss && sizeOf(loss) === 0)),
  );
  const paths = keys.map(({ path }) => path);
  const changed = withMoves(
    omit(values, paths),
    keys.flatMap(({ moves }) => moves),
    values,
  );
  const hasNewForm = keys.some(({ moves, hint }) => moves.length > 0 || hint);
  const isBefore = !hasNewForm || (await isHarmlessNow(changed, about));
  const timing = isBefore
    ? []
    : [
        {
          text: "Today's chart needs the old form, so change it once the first server is upgraded. Until then the Job fails, and the release keeps running as it is.",
        },
      ];
  const verb = fixable.some(({ moves }) => moves.length > 0) ? "Replace" : "Remove";
  const isOfSchema = keys.every(({ error }) => error?.startsWith("values don't meet"));
  return upgradeFindingOf(isOfSchema ? valuesSchemaViolation : templateError, {
    summary: `${title} fails on your ${keysOf(keys)}${successorsOf(keys)}`,
    why: "The new chart stops at these values, so it is not installed. Its Job fails again and again while the old release keeps running.",
    when: isBefore ? "before" : "after",
    evidence: keys.map((key) => evidenceOf(key, about)),
    steps: [...timing, ...stepsFor(keys, about)],
    fixes:
      fixable.length > 0
        ? [
            fixOf(
              "replace-keys",
              `${verb} ${keysOf(fixable)}`,
              about,
              fixable,
              fixable.map(({ path }) => path),
            ),
          ]
        : [],
  });
}

async function ignoredFinding(keys: BrokenKey[], about: OverridesCase): Promise<UpgradeFinding> {
  const { title, values, isSecret } = about;
  const movable = keys.filter(({ path, moves }) => !isSecret(path) && moves.length > 0);
  const moves = movable.flatMap((key) => key.moves);
  const canStandBeside = (await isHarmlessNow(withMoves(values, moves, values), about)) ?? true;
  const fix = canStandBeside
    ? fixOf(
        "add-keys",
        `Add the new ${moves.length === 1 ? "key beside the old one" : "keys beside the old ones"}`,
        about,
        movable,
        [],
      )
    : fixOf(
        "move-keys",
        `Move ${keysOf(movable)} to the new ${moves.length === 1 ? "key" : "keys"}`,
        about,
        movable,
        moves.map(({ from }) => from),
      );
  const timing = canStandBeside
    ? []
    : [{ text: "Today's chart would read the new keys too, and differently, so move them right after the upgrade." }];
  return upgradeFindingOf(valuesIgnored, {
    summary: `${title} ignores your ${keysOf(keys)}${successorsOf(keys)}`,
    why: "Today's chart reads these keys, and the new one does not. Helm accepts any key, so the upgrade succeeds and the settings are gone: the objects lose the lines with -, and get those with +.",
    when: canStandBeside ? "before" : "after",
    evidence: keys.map((key) => evidenceOf(key, about)),
    steps: [...timing, ...stepsFor(keys, about)],
    fixes: movable.length > 0 ? [fix] : [],
  });
}

export async function overrideFindingsOf({ broken }: TriedOverrides, about: OverridesCase): Promise<UpgradeFinding[]> {
  const [refused, ignored] = [broken.filter(({ error }) => error), broken.filter(({ error }) => !error)];
  return [
    ...(refused.length > 0 ? [await refusedFinding(refused, about)] : []),
    ...(ignored.length > 0 ? [await ignoredFinding(ignored, about)] : []),
  ];
}

/** A list replaces the chart's own, so the user's copy of it misses what has changed there. */
export function staleListsOf({ title, values }: OverridesCase, old: JsonMap, next: JsonMap): UpgradeFinding[] {
  const isFilled = (value: Json | undefined): boolean => Array.isArray(value) && value.length > 0;
  const paths = leavesOf(values)
    .map(({ path }) => path)
    .filter((path) => [values, old, next].every((one) => isFilled(getIn(one, path))))
    .filter((path) => ![old, values].some((one) => jsonEqual(getIn(one, path), getIn(next, path))));
  if (paths.length === 0) return [];
  const changesAt = (path: string[]): string[] =>
    diffLines(toYaml(getIn(old, path) ?? null), toYaml(getIn(next, path) ?? null)).flatMap(
      ({ added, removed, value }) =>
        added || removed
          ? value
              .trimEnd()
              .split("\n")
              .map((line) => `${added ? "+" : "-"} ${line.trim()}`)
          : [],
    );
  return [
    upgradeFindingOf(UPGRADE_CODES.defaultChanged, {
      severity: "info",
      summary: `You replace ${listOf(paths.map(formatPath), 3)}, whose default is different in ${title}`,
      why: "A list in your values replaces the chart's own as a whole, so it does not get the change.",
      when: "after",
      evidence: paths.map((path) => ({
        source: `The default of ${formatPath(path)}`,
        text: shortened(changesAt(path)).join("\n"),
      })),
      steps: [{ text: "Make the same change in your list, if it applies.", tool: "editor" }],
    }),
  ];
}
