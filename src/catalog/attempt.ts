import { SqlLimitError, SqlSyntaxError, UnboundNameError } from "../sql/cursor";
import type { Snippet } from "../sql/location";
import type { Problem } from "./types";

/** Runs a reader, and gives the located problem if the text is at fault. `what` starts the message. */
export function attempt<Result>(
  snippet: Pick<Snippet, "locate">,
  read: () => Result,
  what?: () => string,
): { value: Result; problem: null } | { value: null; problem: Problem } {
  try {
    return { value: read(), problem: null };
  } catch (error) {
    if (!(error instanceof SqlSyntaxError)) throw error;
    const message = what ? `${what()}: ${error.message}` : error.message;
    const cause = error instanceof SqlLimitError ? "limit" : error instanceof UnboundNameError ? "unbound" : undefined;
    return { value: null, problem: { message, location: snippet.locate(error.offset), cause } };
  }
}
