export const EXIT = {
  /** Blocked tasks included. */
  done: 0,
  /** `--fail-on` matched, a rehearsal differed, or `check` found an error. */
  found: 1,
  /** Bad usage, nothing to work on, or a file that cannot be read or written. */
  usage: 2,
  bug: 3,
} as const;
