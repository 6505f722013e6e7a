import { appendOnlyStream } from "./append-only-stream";
import { batchDependent } from "./batch-dependent";
import { clockColumn } from "./clock-column";
import { generatedKey } from "./generated-key";
import { keepsHistory } from "./keeps-history";
import { missingDefinition } from "./missing-definition";
import { multipleTargets } from "./multiple-targets";
import { noRowOrder } from "./no-row-order";
import { otherWriter } from "./other-writer";
import { parseError } from "./parse-error";
import { portUnavailable } from "./port-unavailable";
import { proceduralLogic } from "./procedural-logic";
import { rehearsalDiffers } from "./rehearsal-differs";
import { severalCopies } from "./several-copies";
import { sharedStream } from "./shared-stream";
import { sideEffect } from "./side-effect";
import { sourcePurged } from "./source-purged";
import { sourceUpdated } from "./source-updated";
import { splitUnavailable } from "./split-unavailable";
import { streamStaticJoin } from "./stream-static-join";
import { subMinuteLatency } from "./sub-minute-latency";
import { surveyDiffers } from "./survey-differs";
import { targetStream } from "./target-stream";
import { unrecognisedShape } from "./unrecognised-shape";
import { unsupportedQuery } from "./unsupported-query";
import { unsupportedSource } from "./unsupported-source";
import { viewBetweenDynamicTables } from "./view-between-dynamic-tables";

export const BLOCKER_PAGES = {
  "append-only-stream": appendOnlyStream,
  "unsupported-source": unsupportedSource,
  "sub-minute-latency": subMinuteLatency,
  "view-between-dynamic-tables": viewBetweenDynamicTables,
  "stream-static-join": streamStaticJoin,
  "procedural-logic": proceduralLogic,
  "side-effect": sideEffect,
  "multiple-targets": multipleTargets,
  "source-purged": sourcePurged,
  "source-updated": sourceUpdated,
  "shared-stream": sharedStream,
  "other-writer": otherWriter,
  "batch-dependent": batchDependent,
  "keeps-history": keepsHistory,
  "no-row-order": noRowOrder,
  "clock-column": clockColumn,
  "generated-key": generatedKey,
  "target-stream": targetStream,
  "unrecognised-shape": unrecognisedShape,
  "port-unavailable": portUnavailable,
  "split-unavailable": splitUnavailable,
  "several-copies": severalCopies,
  "unsupported-query": unsupportedQuery,
  "rehearsal-differs": rehearsalDiffers,
  "survey-differs": surveyDiffers,
  "parse-error": parseError,
  "missing-definition": missingDefinition,
};
