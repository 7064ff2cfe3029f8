/** A text, told by the lines of a similar one. Each piece is a line of its own, or a run of the other's lines. */
export type Delta = (string | [from: number, count: number])[];

/** Shorter lines come too often to say where in the base a text goes on. */
const TELLING_LENGTH = 12;

/** Takes time in step with the text's length, which no true diff does. */
export function deltasFrom(base: string): (text: string) => Delta {
  const lines = base.split("\n");
  const places = new Map<string, number>();
  lines.forEach((line, at) => line.length >= TELLING_LENGTH && !places.has(line) && places.set(line, at));
  return (text) => {
    const delta: Delta = [];
    let next = 0;
    for (const line of text.split("\n")) {
      const last = delta.at(-1);
      // One line on, where the last was changed or left out.
      const at = lines[next] === line ? next : lines[next + 1] === line ? next + 1 : places.get(line);
      if (at === undefined) delta.push(line);
      else if (at === next && Array.isArray(last)) last[1]++;
      else delta.push([at, 1]);
      next = at === undefined ? next : at + 1;
    }
    return delta;
  };
}

/** Undefined if the text would be longer than `maxLength`, which a small delta can ask for. */
export function applyDelta(base: string, delta: Delta, maxLength: number): string | undefined {
  const lines = base.split("\n");
  const pieces: string[] = [];
  let length = 0;
  for (const piece of delta) {
    const text = typeof piece === "string" ? piece : lines.slice(piece[0], piece[0] + piece[1]).join("\n");
    length += text.length;
    if (length > maxLength) return undefined;
    pieces.push(text);
  }
  return pieces.join("\n");
}
