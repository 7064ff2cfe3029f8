import {
  candidatesFor,
  type ChartVersions,
  copiedOver,
  droppedPathsOf,
  likelySuccessorOf,
  readingOf,
  settingsUnder,
} from "@/lib/helm/moved-values";
import { setIn } from "@/lib/helm/set";
import { uniqueBy } from "@/lib/kube/collections";
import { getIn, isMap, type Path, startsWithPath } from "@/lib/kube/json";
import type { Json, JsonMap } from "@/lib/kube/types";
import type { Renderer } from "@/lib/rehearsal/template";
import { type Effect, effectOf, type Lines, linesOf, lostIn, sizeOf } from "./effects";

/** Tries the user's values on the old chart and the new. Names suggest where a key went, and Helm proves it. */

export interface Move {
  from: string[];
  to: string[];
}

/** A key of the user's that the new chart fails on, or ignores. */
export interface BrokenKey {
  path: Path;
  /** Helm's, if the new chart fails on it. */
  error?: string;
  /** What the objects lose with it. Absent if the old chart could not be rendered. */
  loss?: Effect;
  /** Each brings back some of that. */
  moves: Move[];
  /** What is lost even so. */
  lossAfterMoves?: Effect;
  /** Where no move does: the key that its name points to, which may want another form. */
  hint?: string[];
}

export interface TriedOverrides {
  broken: BrokenKey[];
  /** Keys that the new chart ignores, and whose effect it gives anyway. */
  spare: Path[];
  /** The user's values without the keys that the new chart fails on. */
  accepted: JsonMap;
}

/** Each takes the user's values, and adds the packaged ones. Absent where that chart cannot be rendered. */
export interface Renderers {
  old?: Renderer;
  next?: Renderer;
}

const CANDIDATES_TRIED = 4;

/** A map that is left empty goes too: a chart can fail on the mere key. */
export function omit(values: JsonMap, paths: readonly Path[]): JsonMap {
  const strip = (value: Json, at: Path): Json => {
    if (!paths.some((path) => startsWithPath(path, at))) return value;
    if (Array.isArray(value)) return value.map((item, i) => strip(item, [...at, i]));
    if (!isMap(value)) return value;
    const entries = Object.entries(value).flatMap(([key, child]): [string, Json][] => {
      const kept = paths.some((path) => startsWithPath([...at, key], path)) ? undefined : strip(child, [...at, key]);
      return kept === undefined || (kept !== child && isMap(kept) && Object.keys(kept).length === 0)
        ? []
        : [[key, kept]];
    });
    return Object.fromEntries(entries);
  };
  return strip(values, []) as JsonMap;
}

/** `values`, with what `source` has at each old key put at the new one. */
export function withMoves(values: JsonMap, moves: readonly Move[], source: JsonMap): JsonMap {
  return moves.reduce((result, { from, to }) => {
    const value = copiedOver(getIn(result, to), getIn(source, from) ?? null);
    return value === undefined ? result : (setIn(result, to, value) as JsonMap);
  }, values);
}

export async function linesFrom(render: Renderer | undefined, values: JsonMap): Promise<Lines | undefined> {
  const manifest = (await render?.(values))?.manifest;
  return manifest === undefined ? undefined : linesOf(manifest);
}

export function isKeys(path: Path): path is string[] {
  return path.every((key) => typeof key === "string");
}

/** Helm stops at the first fault. So the keys are added in halves to values that render, and the rest are the faults. */
async function refusedKeysOf(values: JsonMap, { next }: ChartVersions, render: Renderer): Promise<BrokenKey[]> {
  if (!(await render(values)).error || (await render({})).error) return [];
  let refused = settingsUnder(values, [], next);
  const errors = new Map<Path, string>();
  const add = async (some: Path[]): Promise<void> => {
    const rest = refused.filter((path) => !some.includes(path));
    const { error } = await render(omit(values, rest));
    if (!error) refused = rest;
    else if (some.length === 1) errors.set(some[0] ?? [], error);
    else for (const half of [some.slice(0, some.length >> 1), some.slice(some.length >> 1)]) await add(half);
  };
  await add(refused);
  // One may only have wanted another that came later.
  for (const path of refused.toReversed()) await add([path]);
  return refused.map((path) => ({ path, error: errors.get(path), moves: [] }));
}

/** A chart that prints its values as flags shows their shape: `--new.a.b=1` may come from `new.a.b`. */
function pathsSpeltIn({ added }: Effect, from: string[], branch: string[]): string[][] {
  return [...added.values()].flatMap((text) => {
    const keys = /--([\w.-]+)=/.exec(text)?.[1]?.split(".") ?? [];
    const start = keys.findIndex((key) => key.toLowerCase() === branch.at(-1)?.toLowerCase());
    const end = keys.lastIndexOf(from.at(-1) ?? "") + 1 || keys.length;
    return start === -1 ? [] : [[...branch, ...keys.slice(start + 1, end)]];
  });
}

class Trial {
  constructor(
    private readonly values: JsonMap,
    private readonly accepted: JsonMap,
    private readonly charts: ChartVersions,
    private readonly render: Renderers,
  ) {}

  /** What the new chart, given these moves, lacks of what the old one makes of the key. */
  private async lossAt(path: Path, moves: readonly Move[] = []): Promise<Effect | undefined> {
    const [before, bare, after] = await Promise.all([
      linesFrom(this.render.old, this.values),
      linesFrom(this.render.old, omit(this.values, [path])),
      linesFrom(this.render.next, withMoves(this.accepted, moves, this.values)),
    ]);
    return before && bare && after && lostIn(after, effectOf(before, bare));
  }

  private async movesFor(root: Path, loss: Effect): Promise<Pick<BrokenKey, "moves" | "lossAfterMoves">> {
    const moves: Move[] = [];
    const hint = this.hintFor(root);
    let left = loss;
    // The others do nothing until their switch is on.
    const isSwitch = (path: Path): number => Number(getIn(this.values, path) === true);
    const settings = settingsUnder(this.values, root, this.charts.old).filter(isKeys);
    settings.sort((a, b) => isSwitch(b) - isSwitch(a) || a.length - b.length);
    // A key can need another that comes later, so each gets a second turn.
    for (const from of [...settings, ...settings]) {
      if (sizeOf(left) === 0) break;
      if (moves.some((move) => move.from === from)) continue;
      const own = await this.lossAt(from, moves);
      if (own && sizeOf(own) === 0) continue;
      const named = candidatesFor(from, getIn(this.values, from) ?? null, this.charts).map(({ path }) => path);
      const spelt = hint ? pathsSpeltIn(own ?? left, from, hint) : [];
      for (const to of [spelt, named].flatMap((paths) => paths.slice(0, CANDIDATES_TRIED))) {
        const after = await this.lossAt(root, [...moves, { from, to }]);
        if (!after || sizeOf(after) >= sizeOf(left)) continue;
        moves.push({ from, to });
        left = after;
        break;
      }
    }
    return { moves, lossAfterMoves: left };
  }

  private hintFor(path: Path): string[] | undefined {
    return isKeys(path) ? likelySuccessorOf(path, getIn(this.values, path) ?? null, this.charts) : undefined;
  }

  /** With nothing to render, only a key that keeps its name is taken to have moved. */
  private guessedMoves(root: Path): Move[] {
    return settingsUnder(this.values, root, this.charts.old)
      .filter(isKeys)
      .flatMap((from) => {
        const to = this.hintFor(from);
        return to && to.at(-1) === from.at(-1) ? [{ from, to }] : [];
      });
  }

  async of({ path, error }: Pick<BrokenKey, "path" | "error">): Promise<BrokenKey> {
    const loss = await this.lossAt(path);
    const found = loss ? await this.movesFor(path, loss) : { moves: this.guessedMoves(path) };
    return { path, error, loss, ...found, hint: found.moves.length > 0 ? undefined : this.hintFor(path) };
  }
}

export async function tryOverrides(values: JsonMap, charts: ChartVersions, render: Renderers): Promise<TriedOverrides> {
  const refused = render.next ? await refusedKeysOf(values, charts, render.next) : [];
  const accepted = omit(
    values,
    refused.map(({ path }) => path),
  );
  const trial = new Trial(values, accepted, charts, render);
  const tried: TriedOverrides = { broken: [], spare: [], accepted };
  for (const key of refused) tried.broken.push(await trial.of(key));
  for (const path of droppedPathsOf(accepted, charts)) {
    const key = await trial.of({ path });
    const isSeen = readingOf(charts.old, path) === "read" && readingOf(charts.next, path) === "unread";
    const isIgnored = async (): Promise<boolean> => {
      const [given, bare] = [
        await linesFrom(render.next, accepted),
        await linesFrom(render.next, omit(accepted, [path])),
      ];
      return given !== undefined && bare !== undefined && sizeOf(effectOf(given, bare)) === 0;
    };
    if (!isSeen && !(key.loss && (await isIgnored()))) continue;
    const isInPlace = key.loss
      ? sizeOf(key.loss) === 0
      : key.moves.length > 0 && key.moves.every(({ to }) => getIn(values, to) !== undefined);
    if (isInPlace) tried.spare.push(path);
    else tried.broken.push(key);
  }
  return tried;
}

/** A branch that moves as a whole stands for all its values. */
export function branchesOf({ path, moves }: BrokenKey): Move[] {
  const branches = moves.map(({ from, to }) => {
    const isAlike = (depth: number): boolean =>
      from.length - depth > path.length && to.length - depth > 1 && from.at(-1 - depth) === to.at(-1 - depth);
    const shared = moves.length > 1 ? from.findIndex((_, depth) => !isAlike(depth)) : 0;
    return { from: from.slice(0, from.length - shared), to: to.slice(0, to.length - shared) };
  });
  return uniqueBy(branches, (move) => JSON.stringify(move));
}
