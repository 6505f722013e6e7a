/** One load, judged with a survey's answers: they can stand in for `--assume`, or speak against a SELECT. */
import { isDynamic } from "../catalog/objects";
import { reasonFor } from "../emit/parity-checks";
import { acceptedDifference, TRIAL_COUNTS, trialQuery, type Trial } from "../emit/trial";
import { blocker, probeOf } from "../findings";
import { callsModel } from "../findings/probes/models";
import { flagOf } from "../findings/remedies";
import { weigh, type Findings } from "../findings/survey/evidence";
import { question, type Survey } from "../findings/survey/questions";
import { ASSUMPTION_IDS, type AssumptionId, type Blocker, type BlockerId } from "../findings/types";
import { transitiveSources } from "../ir/lineage";
import { tablesOf } from "../normalize/load";
import type { Choices } from "../prove/choices";
import { idOf, sqlOf } from "../sql/names";
import { counted, sentences } from "../util/wording";
import { copiedRegion, partiesOf } from "./drafting";
import { convertLoad } from "./load";
import { whereWritten } from "./source-blockers";
import { isPort, liftedIf, stands, type Attempt, type Context, type Draft } from "./types";

const isSelect = (draft: Draft | null): draft is Draft => draft !== null && !isPort(draft);
/** What lifts the survey's blocker in an alternative. */
export const ACCEPTED = "`accept` in the config";
const vouching = (id: AssumptionId): string => flagOf({ option: "assume", value: id });
const assumptionOf = ({ remedy }: Blocker): AssumptionId | null => (remedy?.option === "assume" ? remedy.value : null);

/** Null for a port, which starts as a copy, and for a query that would call an AI model for every row. */
export function trialOf(draft: Draft, context: Context): Trial | null {
  const { load, objects, name, choices } = context;
  const { query, columns, compared, key, keysInFlight, rowsInFlight, transform } = draft;
  if (!isSelect(draft) || draft.helper || callsModel(query())) return null;
  const comparison = {
    oldTable: objects.nameOf(load.target),
    newTable: name,
    columns: compared,
    key,
    streams: load.streams.map((stream) => objects.nameOf(stream)),
    keysInFlight,
    rowsInFlight,
    accepted: choices.accept ?? {},
  };
  // A row that a follow-up DELETE has yet to remove is in the old table only.
  const appends = transform === "append" && !load.followUpDeletes.length;
  return {
    select: query(),
    columns,
    comparison,
    load: transform === "rebuild" ? "rebuilds" : appends ? "appends" : "merges",
    sources: load.streams.map(({ source }) => objects.nameOf(source)),
    frozen: copiedRegion(draft, context),
  };
}

/** The blockers that only say what the input cannot tell. Any other that `--assume` lifts rests on something that it shows. */
const OPEN_QUESTIONS: readonly BlockerId[] = [
  "append-only-stream",
  "no-row-order",
  "batch-dependent",
  "stream-static-join",
];

function isContradicted(id: AssumptionId, { blockers, draft }: Attempt, { objects }: Context): boolean {
  if (blockers.some((found) => assumptionOf(found) === id && !OPEN_QUESTIONS.includes(found.id))) return true;
  const joined = id === "dimensions-stable" ? (draft?.assumptions.find((each) => each.id === id)?.tables ?? []) : [];
  return joined
    .flatMap((name) => transitiveSources(objects.named(name), objects.catalog))
    .some(
      (table) =>
        isDynamic(table) ||
        objects.catalog
          .writersOf(table)
          .some(({ verbs }) => verbs.some((verb) => verb !== "insert" && verb !== "load")),
    );
}

function hasPolicy({ load: { target } }: Context): boolean {
  const clauses = target.kind === "table" ? [target, ...(target.columns ?? [])].flatMap((each) => each.governance) : [];
  return clauses.some((clause) => /\b(MASKING|ROW\s+ACCESS)\s+POLICY\b/i.test(clause));
}

/** The attempt, with the questions about its draft and what the answers say. `passed` are blockers on the way to it. */
function examined(
  attempt: Attempt,
  context: Context,
  survey: Survey,
  passed: readonly Blocker[] = [],
): Attempt & Partial<Findings> {
  const { draft } = attempt;
  if (!draft) return attempt;
  const parties = partiesOf(context);
  const { target } = parties;
  const { load, objects } = context;
  const surroundings = {
    transform: draft.transform,
    assumed: draft.assumptions.map(({ id }) => id),
    streamSources: load.streams.map((stream) => ({
      name: objects.nameOf(stream),
      source: objects.nameOf(stream.source),
    })),
  };
  // A function that the input does not define keeps its bare name, which the task resolved in its own schema.
  const schema = context.task.name.slice(0, -1);
  const inSchema = schema.length && context.load.callsBareFunction ? [`USE SCHEMA ${sqlOf(schema)}`] : [];
  const probes = draft.assumptions.map((assumption) =>
    probeOf(assumption, parties, surroundings).map(({ setup, sql, verdict }) =>
      question(target, assumption.id, [...inSchema, ...setup, sql], ["found"], assumption.tables, [
        ...inSchema,
        ...setup,
        verdict,
      ]),
    ),
  );
  const trial = trialOf(draft, context);
  const scans = [target, ...tablesOf(load).map((table) => objects.nameOf(table))];
  const asking = (percent?: number) => (trial ? [...inSchema, trialQuery(trial, TRIAL_COUNTS, percent)] : []);
  const whole = trial && question(target, "trial", asking(), TRIAL_COUNTS, scans);
  const answer = whole && survey.answers.get(whole.hash);
  const contradicted = (id: AssumptionId): boolean =>
    isContradicted(id, { ...attempt, blockers: [...passed, ...attempt.blockers] }, context);
  const findings = weigh(
    draft.assumptions.map(({ id }, i) => ({
      id,
      answers: (probes[i] ?? []).map(({ hash }) => survey.answers.get(hash)),
      contradicted: contradicted(id),
    })),
    answer ? { ...answer, isHidden: hasPolicy(context) } : undefined,
  );
  const tried = whole ? [survey.sample ? { ...whole, statements: asking(survey.sample) } : whole] : [];
  // A probe cannot be limited to some keys, so a sample leaves the probes out.
  const questions = survey.sample ? tried : [...tried, ...probes.flat()];
  const assumptions = draft.assumptions.map((each, i) => ({ ...each, evidence: findings.evidence[i] ?? undefined }));
  const holds = (id: AssumptionId): boolean =>
    !contradicted(id) && assumptions.every((each) => each.id !== id || each.evidence?.status === "holds");
  const settled = findings.settles ? ASSUMPTION_IDS.filter(holds) : [];
  return {
    ...attempt,
    ...findings,
    draft: { ...draft, assumptions, survey: { questions, trial: findings.trial, settled } },
  };
}

/** The SELECT that `--assume` alone would give, the assumptions that it takes, and the blockers that they lift. */
function ifVouched(first: Attempt, context: Context) {
  const { choices } = context;
  if (choices.strategy === "custom-incremental") return null;
  const passed: Blocker[] = [];
  for (let attempt = first; ;) {
    const added = [...new Set(passed.flatMap((found) => assumptionOf(found) ?? []))];
    if (isSelect(attempt.draft)) return { attempt, added, passed };
    const known = [...(choices.assume ?? []), ...added];
    const fresh = attempt.blockers.filter((found) => ![null, ...known].includes(assumptionOf(found)));
    if (!fresh.length) return null;
    passed.push(...fresh);
    const assume = [...new Set([...known, ...fresh.flatMap((found) => assumptionOf(found) ?? [])])];
    attempt = convertLoad({ ...context, choices: { ...choices, assume, strategy: "declarative" } });
  }
}

/** What the answers hold against a draft, unless the config accepts it as it must for preflight and parity. */
function objections({ draft, trial, suspects = [] }: Attempt & Partial<Findings>, context: Context): Blocker[] {
  if (!draft) return [];
  const { load, choices } = context;
  const tried = trialOf(draft, context);
  const broken = draft.assumptions.flatMap(({ id, evidence }) =>
    evidence?.status === "broken" && !suspects.includes(id) && !reasonFor({ accepted: choices.accept ?? {} }, id)
      ? { id, ...evidence }
      : [],
  );
  const differs = trial?.status === "broken" && !(tried && acceptedDifference(tried)) ? trial : undefined;
  const basis = broken[0] ?? differs;
  if (!basis) return [];
  const message = sentences([
    `The survey of ${basis.date} in ${basis.account} speaks against the new ${idOf(load.target.name)}.`,
    trial?.summary,
    ...broken.map(({ id, count }) => `The probe of ${id} found ${counted(count ?? 0, "case")}.`),
    differs && suspects.length > 0 && `Likely broken: ${suspects.join(" or ")}.`,
  ]).join(" ");
  // The remedy only makes the plan look for the alternative, which shows the evidence.
  const remedy = { option: "assume", value: broken[0]?.id ?? suspects[0] ?? "history-complete" } as const;
  return [{ ...blocker("survey-differs", message, whereWritten(load)), remedy }];
}

const withObjections = (attempt: Attempt, found: readonly Blocker[]): Attempt => ({
  blockers: [...attempt.blockers, ...found],
  warnings: attempt.warnings,
  draft: found.some(stands) ? null : attempt.draft,
});

export function convertSurveyed(context: Context, survey: Survey): Attempt {
  const first = convertLoad(context);
  const vouched = ifVouched(first, context);
  const select = vouched && examined(vouched.attempt, context, survey, vouched.passed);
  const against = (select ? objections(select, context) : []).map((found) =>
    liftedIf(found, survey.asIfAccepted && ACCEPTED),
  );
  if (vouched && select && !against.some(stands)) {
    const flags = vouched.added.map(vouching);
    if (!flags.length) return withObjections(select, against);
    if (vouched.added.every((id) => select.draft?.survey?.settled.includes(id))) {
      const by = `the survey of ${select.trial?.date}`;
      return {
        ...select,
        blockers: select.blockers.map((found) => liftedIf(found, flags.includes(found.liftedBy ?? "") && by)),
      };
    }
  }

  const { choices } = context;
  const porting: Choices = { ...choices, strategy: "custom-incremental" };
  const other = !isSelect(first.draft)
    ? first
    : choices.strategy === "declarative"
      ? { ...first, draft: null }
      : convertLoad({ ...context, choices: porting });
  const port = examined(other, context, survey);
  const judged = withObjections(port, objections(port, context));
  const standing = against
    .filter(stands)
    .map((found) => liftedIf(found, judged.draft !== null && "custom-incremental"));
  return { ...judged, blockers: [...judged.blockers, ...standing] };
}
