/** Helm does not stop at an object that is refused, and rolls nothing back. Only a fault before it begins spares the rest. */
export function changesHeadingOf(failures: readonly { failsRelease: boolean }[]): string {
  return failures.every(({ failsRelease }) => failsRelease)
    ? "Helm can make these changes even though the run fails:"
    : "Once that is fixed:";
}
