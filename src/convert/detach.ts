/**
 * The bound trees of a load take fifty times the memory of its SQL, and an estate has thousands. Once a task is judged,
 * the plan needs a few facts of them, and hardly ever more. So the loads and the drafts let go of theirs.
 */
import { inherit } from "../emit/definition-target";
import type { Objects } from "../ir/objects";
import { Inliner } from "../normalize/inline";
import { tablesOf, type Load } from "../normalize/load";
import { isAi } from "./ai-filter";
import type { Body } from "./body/types";
import { backfills } from "./drafting";
import { refreshingOf } from "./refreshing";
import type { Bound, Context, Conversion, Draft, Drafted } from "./types";

/** The parts of a load that hold trees. */
class BoundAgain {
  constructor(
    readonly target: Load["target"],
    private readonly again: () => Bound,
  ) {}

  private get bound(): Load {
    return this.again().body.loads.find(({ target }) => target === this.target) as Load;
  }
  get text() {
    return this.bound.text;
  }
  get texts() {
    return this.bound.texts;
  }
  get write() {
    return this.bound.write;
  }
  get binder() {
    return this.bound.binder;
  }
}

/** Of its calls, the plan asks only for those of the input's functions and of AI models. */
function detachedLoad({ text, texts, write, binder, ...facts }: Load, objects: Objects, again: () => Bound): Load {
  if (!objects.namesFunctions) facts.calls = facts.calls.filter(isAi);
  return Object.assign(new BoundAgain(facts.target, again), facts);
}

function detachedDraft(draft: Draft & Context, body: Body, load: Load): Drafted {
  const { name, columns, choices, objects } = draft;
  const { target } = load;
  const table = target.kind === "table" ? target : null;
  return {
    sources: [...new Set(tablesOf(load))].filter((relation) => relation !== target),
    refreshing: refreshingOf(draft),
    inheritance: inherit({
      target: table,
      name,
      columns,
      iceberg: choices.iceberg,
      backfills: backfills(draft),
      bulkGrants: table ? objects.catalog.bulkGrantsOn(table) : [],
    }),
    ...draft,
    blocks: [],
    body,
    inliner: body.inliner,
    load,
  };
}

/** The same conversion. If one of a load's trees is asked for, `again` judges the task anew. */
export function detached(judgement: Bound, again: () => Bound): Conversion {
  const { body: whole } = judgement;
  const loads = whole.loads.map((load) => detachedLoad(load, whole.objects, again));
  const body = { ...whole, inliner: new Inliner(whole.objects), loads };
  const loadOf = ({ load }: Context): Load =>
    loads[whole.loads.indexOf(load)] ?? detachedLoad(load, whole.objects, again);
  const withBody = ({ drafts, ifSplit, ...judged }: Bound): Conversion => ({
    ifSplit: ifSplit && withBody(ifSplit),
    drafts: drafts.map((draft) => detachedDraft(draft, body, loadOf(draft))),
    ...judged,
    body,
  });
  return withBody(judgement);
}
