/** The entries of the registry. Prose is plain text with `code` in backticks, fit for a terminal and for Markdown. */

export interface Page {
  readonly title: string;
  readonly paragraphs: readonly string[];
}

export interface BlockerPage extends Page {
  /** Why it matters and what would remove it, in one or two sentences. */
  readonly help: string;
  readonly liftedBy: readonly string[];
}

export interface TransformPage extends Page {
  /** A task's statement, and the query that it becomes. */
  readonly before: string;
  readonly after: string;
}
