import type { AssumptionPage } from "../assumption-page";
import type { AssumptionId } from "../types";
import { columnStable } from "./column-stable";
import { dimensionsStable } from "./dimensions-stable";
import { historyComplete } from "./history-complete";
import { inOrder } from "./in-order";
import { keyNotNull } from "./key-not-null";
import { keyStable } from "./key-stable";
import { knownValues } from "./known-values";
import { noCollisions } from "./no-collisions";
import { noRounding } from "./no-rounding";
import { noTies } from "./no-ties";
import { oneChangePerBatch } from "./one-change-per-batch";
import { rowTimestamps } from "./row-timestamps";
import { sessionSettings } from "./session-settings";
import { sourceInsertOnly } from "./source-insert-only";
import { sourceNeverDeleted } from "./source-never-deleted";
import { uniqueKey } from "./unique-key";
import { valuesNotNull } from "./values-not-null";
import { watermarkGrows } from "./watermark-grows";

export const ASSUMPTION_PAGES: Readonly<Record<AssumptionId, AssumptionPage>> = {
  "source-insert-only": sourceInsertOnly,
  "source-never-deleted": sourceNeverDeleted,
  "unique-key": uniqueKey,
  "one-change-per-batch": oneChangePerBatch,
  "key-not-null": keyNotNull,
  "key-stable": keyStable,
  "values-not-null": valuesNotNull,
  "no-rounding": noRounding,
  "in-order": inOrder,
  "no-ties": noTies,
  "column-stable": columnStable,
  "known-values": knownValues,
  "no-collisions": noCollisions,
  "history-complete": historyComplete,
  "dimensions-stable": dimensionsStable,
  "session-settings": sessionSettings,
  "row-timestamps": rowTimestamps,
  "watermark-grows": watermarkGrows,
};
