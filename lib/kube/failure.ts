/** Why something could not be done. Routes turn it into a status, and commands into an exit code. */
export type FailureCode =
  | "invalid" // the user's input is wrong
  | "refused" // a safeguard said no
  | "conflict" // the object changed meanwhile
  | "not-found"
  | "forbidden"
  | "unauthorized"
  | "unreachable"
  | "unavailable" // the evidence or service is absent for now
  | "internal";

export interface FailureInfo {
  code: FailureCode;
  message: string;
  /** What the user can do about it. */
  cure?: string;
  /** A command that goes with the cure. */
  command?: string;
}

export class Failure extends Error {
  override readonly name = "Failure";
  /** The message is another program's, and so is masked like any text from the cluster. */
  isQuoted = false;

  constructor(
    readonly code: FailureCode,
    message: string,
    readonly advice: Pick<FailureInfo, "cure" | "command"> = {},
  ) {
    super(message);
  }
}

/** Goes by name: Next loads a module once per bundle, so `instanceof` can be false for our own errors. */
export function isFailure(error: unknown, ...codes: FailureCode[]): error is Failure {
  if (!(error instanceof Error) || error.name !== "Failure") return false;
  return codes.length === 0 || codes.includes((error as Failure).code);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function failureInfoOf(error: unknown): FailureInfo {
  return isFailure(error)
    ? { code: error.code, message: error.message, ...error.advice }
    : { code: "internal", message: messageOf(error) };
}

export function failureFrom({ code, message, cure, command }: FailureInfo): Failure {
  return new Failure(code, message, { cure, command });
}

/** For `.catch`: turns the named failures into `undefined` and lets the rest through. */
export function ignoring(...codes: FailureCode[]): (error: unknown) => undefined {
  return (error) => {
    if (isFailure(error, ...codes)) return undefined;
    throw error;
  };
}
