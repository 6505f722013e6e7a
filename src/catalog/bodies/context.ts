import type { Snippet } from "../../sql/location";
import type { EstateDraft, Procedure } from "../estate";
import type { JsAction } from "../javascript";
import type { Resolver } from "../resolver";
import type { ScriptingBlock } from "./blocks";

/** What a body needs to know about everything else. */
export interface BodyContext {
  readonly estate: EstateDraft;
  readonly resolver: Resolver;
  /** The procedures that a live task calls. */
  readonly called: Set<Procedure>;
  /** Each procedure's block is parsed once, however often it is called. */
  readonly blocks: Map<Snippet, ScriptingBlock>;
  /** What each JavaScript procedure does, by its arguments. Every task may call one that logs, and in the same way. */
  readonly readings: Map<Snippet, Map<string, readonly JsAction[]>>;
}
