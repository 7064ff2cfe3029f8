import { callFunction } from "./functions";
import { type Operand, parseTemplate, type Pipeline, type Statement } from "./parse";
import {
  allOf,
  ANY,
  Built,
  COMPUTED,
  fieldOf,
  mark,
  markTested,
  type Place,
  settleGiven,
  textsOf,
  union,
  type Value,
} from "./value";

/** Runs a chart's templates down every branch at once, to learn which values they can read. */

export interface ChartTexts {
  name?: string;
  /** By path, as in `templates/service.yaml`. */
  templates?: [path: string, text: string][];
  /** Texts that `tpl` may be given: files, and strings in the values. */
  snippets: string[];
}

interface Scope {
  dot: Value;
  /** Innermost last. */
  variables: { name: string; value: Value; loops: number }[];
  loops: number;
}

/** Over ten times what the largest public charts take. */
const MAX_STEPS = 500_000;

class Reader {
  private readonly context: Value;
  private readonly named = new Map<string, Statement[][]>();
  /** For each named template that was run, the arguments that it need not be run with again. */
  private readonly done = new Map<string, Set<Value[number]>>();
  private readonly running = new Set<string>();
  private readonly snippets: Set<string>;
  private steps = 0;
  /** The text may never be run, or not with `$` as its dot, so it cannot be what hides the chart's reads. */
  private isGuess = false;

  constructor(
    private readonly values: Place,
    private readonly chart: ChartTexts,
  ) {
    this.snippets = new Set(chart.snippets);
    const context = new Built([], true)
      .add("Values", [this.values])
      .add("Chart", [new Built(COMPUTED).add("Name", [chart.name ?? ANY])])
      .add("Template", [new Built().add("BasePath", ["templates"])]);
    for (const name of ["Release", "Capabilities", "Files", "Subcharts"]) context.add(name, COMPUTED);
    this.context = [context];
  }

  read(): void {
    const { templates = [] } = this.chart;
    for (const [path, text] of templates) {
      const template = parseTemplate(text);
      if (!template) this.values.isOpen = true;
      for (const [name, body] of template ? [[path, template.body] as const, ...template.defines] : [])
        this.named.set(name, [...(this.named.get(name) ?? []), body]);
    }
    for (const [path] of templates) this.include(path, this.context);

    settleGiven(this.values);
    const { isWhole, isOpen } = this.values;
    this.isGuess = true;
    // The user's own values can include what the chart does not.
    for (const name of this.named.keys()) if (!this.done.has(name)) this.include(name, this.context);
    for (const text of this.snippets) {
      const template = parseTemplate(text);
      for (const body of template ? [template.body, ...template.defines.map(([, inner]) => inner)] : [])
        this.start(body, this.context);
      // Quoting, or a printf, can keep a snippet from parsing as it stands.
      for (const [, path = ""] of template ? [] : text.matchAll(/\.Values\.([\w.]*\w)/g))
        mark(path.split(".").reduce(fieldOf, [this.values] as Value), "isWhole");
    }
    settleGiven(this.values);
    Object.assign(this.values, { isWhole: this.steps > MAX_STEPS, isOpen: isWhole || isOpen });
  }

  private start(body: Statement[], dot: Value): void {
    this.run(body, { dot, variables: [{ name: "$", value: dot, loops: 0 }], loops: 0 });
  }

  private run(statements: Statement[], scope: Scope): void {
    const { length } = scope.variables;
    for (const statement of statements) {
      if (this.steps > MAX_STEPS) return;
      if (statement.type === "masked") {
        // Masking spares every line that names `.Values`.
        mark([scope.dot, ...scope.variables.map(({ value }) => value)].flat(), "isOpen", true);
      } else if (statement.type === "print") {
        const value = this.pipe(statement.pipeline, scope);
        if (statement.pipeline.variables.length === 0) mark(value, "isWhole");
      } else this.branch(statement, scope);
    }
    scope.variables.length = length;
  }

  private branch({ type, pipeline, body, otherwise }: Extract<Statement, { body: unknown }>, scope: Scope): void {
    const { length } = scope.variables;
    const value = markTested(this.pipe(pipeline, scope, type === "range"));
    const dot = type === "if" ? scope.dot : type === "with" ? value : fieldOf(value, ANY);
    this.run(body, { ...scope, dot, loops: scope.loops + Number(type === "range") });
    this.run(otherwise, scope);
    scope.variables.length = length;
  }

  private pipe({ variables, isAssignment, commands }: Pipeline, scope: Scope, isRange = false): Value {
    let piped: Value | undefined;
    for (const command of commands) piped = this.command(command, piped, scope);
    const result = piped ?? [];
    for (const name of variables) {
      const value = !isRange ? result : name === variables.at(-1) ? fieldOf(result, ANY) : COMPUTED;
      const variable = isAssignment ? scope.variables.findLast((one) => one.name === name) : undefined;
      if (!variable) scope.variables.push({ name, value, loops: scope.loops });
      // A loop's body is run once, so what it hands to its next round cannot be followed.
      else
        variable.value = union(variable.value, value, variable.loops < scope.loops ? mark(value, "isOpen", true) : []);
    }
    return result;
  }

  private command(command: Operand[], piped: Value | undefined, scope: Scope): Value {
    const head = command[0];
    const args = command.slice(1).map((operand) => this.operand(operand, scope));
    if (piped) args.push(piped);
    this.steps += args.reduce((steps, { length }) => steps + length, 1);
    if (head?.type !== "word") {
      if (!head || args.length === 0) return head ? this.operand(head, scope) : [];
      // A method, such as `.Files.Get` or `.Values.Table`.
      const owner = head.type === "fields" ? this.operand({ ...head, fields: head.fields.slice(0, -1) }, scope) : [];
      return mark(allOf([owner, ...args]), "isWhole");
    }
    const [first = [], second = []] = args;
    if (head.name === "include") {
      for (const name of textsOf(first)) this.include(name, second);
      return mark(first, "isWhole");
    }
    if (head.name === "tpl") return this.tpl(first, second);
    return callFunction(head.name, args);
  }

  /** What the text reads of `.Values` is in the snippets. It may read all else that its context holds. */
  private tpl(text: Value, context: Value): Value {
    const { isWhole } = this.values;
    mark(context, "isWhole", true);
    const built = context.filter((one) => one instanceof Built);
    if (fieldOf(built, "Values").includes(this.values)) this.values.isWhole = isWhole;
    return mark(text, "isWhole");
  }

  private operand(operand: Operand, scope: Scope): Value {
    if (operand.type === "word") return callFunction(operand.name, []);
    if (operand.type === "literal") {
      if (operand.text.includes("{{")) this.snippets.add(operand.text);
      return [operand.text];
    }
    const { base, fields } = operand;
    const start =
      typeof base !== "string"
        ? this.pipe(base, scope)
        : base === "."
          ? scope.dot
          : (scope.variables.findLast(({ name }) => name === base)?.value ?? []);
    return fields.reduce((value, key) => (key === "AsMap" || key === "YAML" ? value : fieldOf(value, key)), start);
  }

  private include(name: string, dot: Value): void {
    const names = name.includes(ANY) ? this.namesLike(name) : [name].filter((one) => this.named.has(one));
    // It lives in a subchart, which a release does not hold.
    if (names.length === 0) mark(dot, "isOpen", this.isGuess);
    for (const one of names) {
      const done = this.done.get(one) ?? new Set();
      this.done.set(one, done);
      const [only, ...others] = dot;
      if (only && others.length === 0 && done.has(only)) continue;
      if (this.running.has(one)) {
        mark(dot, "isWhole", true);
        continue;
      }
      // What a template builds can have changed by the next call.
      if (only && others.length === 0 && (!(only instanceof Built) || only.isShared)) done.add(only);
      this.running.add(one);
      for (const body of this.named.get(one) ?? []) this.start(body, dot);
      this.running.delete(one);
    }
  }

  /** The templates that a name with computed parts may mean. */
  private namesLike(name: string): string[] {
    const [start, end] = [name.slice(0, name.indexOf(ANY)), name.slice(name.lastIndexOf(ANY) + 1)];
    return start || end ? [...this.named.keys()].filter((one) => one.startsWith(start) && one.endsWith(end)) : [];
  }
}

/** Marks what the chart reads under the root of its values. Where that is left open, it may read more. */
export function markReads(values: Place, chart: ChartTexts): void {
  try {
    new Reader(values, chart).read();
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    values.isWhole = true;
  }
}
