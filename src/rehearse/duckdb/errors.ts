/** The statement cannot be run here. That says nothing about what Snowflake would do with it. */
export class Unsupported extends Error {
  override readonly name = "Unsupported";
}

/** The statement failed on these rows, as it would on Snowflake. It changed nothing. */
export class StatementFailed extends Error {
  override readonly name = "StatementFailed";
}

export function unsupported(reason: string): never {
  throw new Unsupported(reason);
}
