export const MASK = "********";

/** Gives what stands in for a secret. Callers pass their own to learn which secrets were met. */
export type Hide = (secret: string) => string;
export const hideAll: Hide = () => MASK;
