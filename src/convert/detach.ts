/**
 * The bound trees of a load take fifty times the memory of its SQL, and an estate has thousands. Once a task is judged,
 * the plan needs them for a SELECT, and hardly ever otherwise. So the other loads let go of theirs.
 */
import { Inliner } from "../normalize/inline";
import type { Load } from "../normalize/load";
import { isPort, type Conversion } from "./types";

function detachedLoad(load: Load, again: () => Conversion): Load {
  // A function below that named `load` would keep its trees.
  const { target } = load;
  const bound = (): Load => again().body.loads.find((each) => each.target === target) as Load;
  return {
    ...load,
    text: (statement) => bound().text(statement),
    get calls() {
      return bound().calls;
    },
    get texts() {
      return bound().texts;
    },
    get write() {
      return bound().write;
    },
    get binder() {
      return bound().binder;
    },
  };
}

/** The same conversion. If one of those trees is asked for, `again` judges the task anew. */
export function detached(conversion: Conversion, again: () => Conversion): Conversion {
  const { body: whole, drafts, ifSplit } = conversion;
  if (drafts.length && drafts.filter((draft) => !isPort(draft)).length === whole.loads.length) return conversion;
  const inliner = new Inliner(whole.objects);
  const body = { ...whole, inliner, loads: whole.loads.map((load) => detachedLoad(load, again)) };
  const withBody = (judged: Conversion): Conversion => ({
    ...judged,
    body,
    drafts: judged.drafts.map((draft) => {
      return { ...draft, body, inliner, load: isPort(draft) ? detachedLoad(draft.load, again) : draft.load };
    }),
  });
  return withBody({ ...conversion, ifSplit: ifSplit && withBody(ifSplit) });
}
