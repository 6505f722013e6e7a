/** What code that cannot be followed does, through the procedures that it calls. */
import type { Name } from "../../sql/names";
import { withoutComments } from "../../sql/tokens";
import { ensure } from "../../util/collections";
import { variantsOf, type Procedure } from "../estate";
import { qualify } from "../names/scopes";
import type { Scope } from "../types";
import { useOf, type SurroundingCode } from "./computed-names";
import type { BodyContext } from "./context";
import { ANY_CHANGE, NO_EFFECTS, together, type TableEffects } from "./effects";
import { callsIn, searchText } from "./text-search";

/** The strings that a call gives to a procedure, or to one whose parameters are unknown. */
type Given = (procedure: Procedure | null) => SurroundingCode["constants"];

/** Each instance looks at a procedure once for the same arguments, so calls in a circle end. */
export class ProcedureSearch {
  private readonly seen = new Map<Procedure, Set<string>>();
  /** The procedures still to search. A chain of calls can be too long for recursion. */
  private readonly pending: (() => TableEffects)[] = [];

  constructor(
    private readonly context: BodyContext,
    private readonly isLiveTask: boolean,
  ) {}

  text(text: string, scope: Scope, around?: Partial<SurroundingCode>): TableEffects {
    const called = callsIn(text, scope).map(({ name, scope: lookup, strings }) => {
      const overloads = variantsOf(this.context.estate.procedures, { name, scope: lookup });
      // Which parameter takes which string is not known.
      return this.call(name, overloads, scope, () => new Map(strings.map((value) => [`'${value}`, value])));
    });
    return together([searchText(text, scope, around), ...called]);
  }

  /** A call of any of the overloads. With no code to look at, each table that it is given is in doubt. */
  call(name: Name, overloads: readonly Procedure[], scope: Scope, given: Given): TableEffects {
    if (overloads.some(({ body }) => body))
      return together(overloads.map((each) => this.procedure(each, scope, given(each))));
    const callee = overloads[0]?.name ?? qualify(name, scope);
    if (callee.at(-1)?.value.startsWith("SYSTEM$")) return NO_EFFECTS;
    const tables = [...given(null).values()].flatMap((value) => useOf(value, scope));
    return { writes: [], reads: [], open: tables.map((table) => ({ verbs: ANY_CHANGE, callee, table })) };
  }

  private procedure(procedure: Procedure, caller: Scope, constants: SurroundingCode["constants"]): TableEffects {
    const { body, language, callersRights, scope } = procedure;
    const [seen, key] = [ensure(this.seen, procedure, () => new Set()), [...constants.values()].join()];
    if (!body || seen.has(key)) return NO_EFFECTS;
    seen.add(key);
    if (this.isLiveTask) this.context.called.add(procedure);
    const text = language === "SQL" ? withoutComments(body.text) : body.text;
    if (this.pending.push(() => this.text(text, callersRights ? caller : scope, { constants })) > 1) return NO_EFFECTS;
    const found: TableEffects[] = [];
    for (const search of this.pending) found.push(search());
    this.pending.length = 0;
    return together(found);
  }
}
