import type { BlockerPage } from "../pages";

export const streamStaticJoin: BlockerPage = {
  title: "The stream is joined to a table, whose later changes would rewrite old rows",
  paragraphs: [
    "The task looks each row up once, when it arrives. A SELECT repeats the join whenever either side " +
      "changes: a new price or region rewrites old rows, and a row that found no match appears once the match " +
      "exists.",
  ],
  help:
    "The task keeps what the joined table held when each row arrived; a SELECT would rewrite old rows when that " +
    "table changes. Pass --assume dimensions-stable if its rows always exist in time, have never changed and " +
    "never will.",
  liftedBy: ["Custom incremental", "`--assume dimensions-stable`"],
};
