import type { EstateDraft, Procedure } from "../estate";
import type { Resolver } from "../resolver";

/** What a body needs to know about everything else. */
export interface BodyContext {
  readonly estate: EstateDraft;
  readonly resolver: Resolver;
  /** The procedures that a live task calls. */
  readonly called: Set<Procedure>;
  /** The characters of the long statements that have been parsed. */
  longText: number;
}
