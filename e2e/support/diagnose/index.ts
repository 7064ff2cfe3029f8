/** Support for the tests of verdicts and snapshots. It needs no cluster. */
export * from "./judging";
export * from "./layers";
export * from "./objects";
export * from "./rule-table";
export * from "./scenes";
export * from "./reason-table";
