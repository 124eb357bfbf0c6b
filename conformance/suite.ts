export interface Case {
  id: string;
  /** Throws on a mismatch. It may give remarks on where Weir departs from the case on purpose. */
  run(): Promise<readonly string[] | undefined>;
}

/** The cases of one folder of the conformance data. */
export interface Suite {
  folder: string;
  load(path: string): Case[];
}
