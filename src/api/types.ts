/** Public types. They import nothing, so that users of the library need no other declarations. */

export interface RehearsalSettings {
  /** The same seed gives the same histories. */
  readonly seed?: number;
  /** How many histories must match for each table. */
  readonly histories?: number;
  /** Called after each table. `total` grows if a withheld table changes others. */
  readonly onProgress?: (done: number, total: number) => void;
}

export interface OutputFile {
  /** Relative to the output folder, with forward slashes. */
  readonly path: string;
  readonly text: string;
}
