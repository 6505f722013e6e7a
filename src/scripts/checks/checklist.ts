/** Checks that gather their rows in one array, to be shown as one table or to stop a script. */
import { LAST_RESULT } from "../../findings/probes/lookups";
import { comment, filled, indent } from "../../sql/layout";
import { idOf, type Name } from "../../sql/names";
import { quoteString } from "../../sql/strings";
import { block, executeImmediate, haltIf } from "../blocks";
import { remark } from "../file";
import { runsOf } from "../parts";

export interface ScriptCheck {
  readonly name: string;
  readonly subject: Name;
  /** A comment for whoever reviews the script. */
  readonly about?: string;
  readonly declare?: readonly string[];
  /** The last one is a SELECT of CHECK_NAME, STATUS, FOUND and NOTE. */
  readonly statements: readonly string[];
  /** A shorter last statement, which gives STATUS alone. */
  readonly verdict?: string;
  /** SQL for the status if a statement fails, UNKNOWN by default. With null, the error ends the script. */
  readonly onError?: string | null;
  /** The reason for which the config accepts whatever it finds. */
  readonly accepted?: string;
}

/** When a script stops, and what it then says. */
export interface Stop {
  readonly status: "FAIL" | "INCONCLUSIVE" | "UNKNOWN";
  readonly message: string;
  /** SQL that overrules it. */
  readonly unless?: string;
}

const SHOWN = "TABLE(RESULT_SCAN($task2dt_checks))";

const EXCEPTIONS = { FAIL: "failed", INCONCLUSIVE: "inconclusive", UNKNOWN: "cannot_tell" };

/** The SELECT that ends a check. All but `name` is SQL, and `rest` starts with FROM. */
export function outcome(name: string, status: string, found: string, note: string, rest = ""): string {
  const count = found === "found" ? "found," : `${found} AS found,`;
  const select = filled([
    `SELECT ${quoteString(name)} AS check_name,`,
    count,
    `${status} AS status,`,
    `${note} AS note`,
  ]);
  return `${select}${rest && `\n${rest}`};`;
}

const acceptanceOf = ({ accepted }: ScriptCheck) =>
  accepted === undefined ? null : quoteString(`Accepted: ${accepted}`);
const statusOnError = (check: ScriptCheck) => (acceptanceOf(check) ? "'PASS'" : (check.onError ?? "'UNKNOWN'"));
/** Its status after an error depends on the message. */
const readsError = (check: ScriptCheck): boolean => !/^'\w+'$/.test(statusOnError(check));
const aboutOf = ({ about }: ScriptCheck): string => (about ? `${remark(about)}\n` : "");
const labelOf = ({ subject, name }: ScriptCheck): string => [idOf(subject), name].map(quoteString).join(", ");

/** How a block adds to `results` the rows of a check, or the error that ended it. With no check, that of the loop. */
interface Gathering {
  /** What the loop needs declared. */
  readonly declare: readonly string[];
  /** True if the loop's handler can give the right status. */
  joinsLoop(check: ScriptCheck): boolean;
  /** What follows WHEN … THEN. */
  start(check: ScriptCheck): string;
  rows(check?: ScriptCheck): string;
  failure(check: ScriptCheck): string;
  failureInLoop(checks: readonly ScriptCheck[]): string;
}

/** For a gate, which only has to know whether to stop. */
const STATUSES: Gathering = {
  declare: [],
  joinsLoop: ({ onError }) => onError === undefined,
  start: ({ name }) => comment(name),
  rows: () => `SELECT ARRAY_CAT(:results, ARRAY_AGG(status)) INTO :results FROM ${LAST_RESULT};`,
  failure: (check) => `results := ARRAY_APPEND(results, ${statusOnError(check)});`,
  failureInLoop: () => "results := ARRAY_APPEND(results, 'UNKNOWN');",
};

const ROWS: Gathering = {
  declare: ["running ARRAY; -- The subject and name of a check, and its status should it end in an error."],
  joinsLoop: () => true,
  start: (check) =>
    `running := ARRAY_CONSTRUCT(${labelOf(check)}, ${readsError(check) ? "NULL" : statusOnError(check)});`,
  rows: (check) => {
    const subject = check ? quoteString(idOf(check.subject)) : "GET(:running, 0)";
    return `SELECT ARRAY_CAT(:results, ARRAY_AGG(ARRAY_CONSTRUCT(${subject}, check_name, status, found, note)))
  INTO :results FROM ${LAST_RESULT};`;
  },
  failure: (check) => {
    const row = [labelOf(check), statusOnError(check), "NULL", acceptanceOf(check) ?? "SQLERRM"];
    return `results := ARRAY_APPEND(results, ARRAY_CONSTRUCT(${row.join(readsError(check) ? ",\n  " : ", ")}));`;
  },
  failureInLoop: (checks) => {
    const own = checks.flatMap((check, i) => (readsError(check) ? `WHEN ${i + 1} THEN ${statusOnError(check)}` : []));
    const row = own.length
      ? `ARRAY_CONSTRUCT(GET(running, 0), GET(running, 1),\n  ${filled(["CASE turn", ...own, "ELSE GET(running, 2)::VARCHAR END,"])} NULL, SQLERRM)`
      : "ARRAY_CAT(running, ARRAY_CONSTRUCT(NULL, SQLERRM))";
    return `results := ARRAY_APPEND(results, ${row});`;
  },
};

/** One loop runs the checks, so that what follows each of them, and what catches its error, is written once. */
function inTurn(checks: readonly ScriptCheck[], gathering: Gathering): string {
  const branches = checks.map(
    (check, i) =>
      `${aboutOf(check)}WHEN ${i + 1} THEN ${gathering.start(check)}\n${indent(check.statements.join("\n"))}`,
  );
  const body = [`CASE (turn)\n${branches.join("\n")}\nEND CASE;`, gathering.rows()];
  return `FOR turn IN 1 TO ${checks.length} DO\n${indent(block({ body, onError: [gathering.failureInLoop(checks)] }))}\nEND FOR;`;
}

function alone(check: ScriptCheck, gathering: Gathering): string {
  const acceptance = acceptanceOf(check);
  const passed = `SELECT check_name, 'PASS' AS status, found, ${acceptance} AS note FROM ${LAST_RESULT};`;
  const body = [...check.statements, ...(acceptance ? [passed] : []), gathering.rows(check)];
  return (
    aboutOf(check) + (check.onError === null ? body.join("\n") : block({ body, onError: [gathering.failure(check)] }))
  );
}

function running(checks: readonly ScriptCheck[], gathering: Gathering) {
  const joining = checks.filter(
    (check) => check.onError !== null && !acceptanceOf(check) && gathering.joinsLoop(check),
  );
  const looped = joining.length > 1 ? joining : [];
  const apart = checks.filter((check) => !looped.includes(check)).map((check) => alone(check, gathering));
  const variables = [...new Set(checks.flatMap(({ declare }) => declare ?? []))];
  return {
    declare: [
      "results ARRAY DEFAULT ARRAY_CONSTRUCT();",
      ...(looped.length ? gathering.declare : []),
      ...(variables.length ? [filled(variables, "")] : []),
    ],
    body: [...apart, ...(looped.length ? [inTurn(looped, gathering)] : [])],
  };
}

/** The script that shows a check explains it, so a gate does not. */
function briefly(shown: ScriptCheck): ScriptCheck {
  const check = { ...shown, about: undefined };
  const { verdict, statements, accepted } = check;
  return verdict && accepted === undefined ? { ...check, statements: [...statements.slice(0, -1), verdict] } : check;
}

function stopAt({ status, message, unless }: Stop, found: string): string {
  return haltIf(`${found}${unless ? ` AND NOT ${unless}` : ""}`, message, EXCEPTIONS[status]);
}

/** One statement, for use inside a block, that runs the checks and raises at the first stop that applies. */
export function gate(checks: readonly ScriptCheck[], stops: readonly Stop[]): string {
  const { declare, body } = running(checks.map(briefly), STATUSES);
  const stopping = stops.map((stop) => stopAt(stop, `ARRAY_CONTAINS('${stop.status}'::VARIANT, results)`));
  return block({ declare, body: [...body, ...stopping] });
}

const REPORT = `LET report RESULTSET := (SELECT value[0]::VARCHAR AS subject, value[1]::VARCHAR AS check_name,
  value[2]::VARCHAR AS status, value[3]::INTEGER AS found, value[4]::VARCHAR AS note
  FROM TABLE(FLATTEN(INPUT => :results)) ORDER BY DECODE(status, 'FAIL', 1, 'PASS', 3, 2), index);`;

const EARLIER_ROWS = `SELECT ARRAY_AGG(ARRAY_CONSTRUCT(subject, check_name, status, found, note)) INTO :results FROM ${SHOWN};`;

/**
 * Top-level statements that show a row per check, the worst first, and remember them for `conclusion`. Many checks take
 * several blocks, and each adds to the rows of the one before.
 */
export function showChecks(checks: readonly ScriptCheck[]): string {
  const parts = runsOf(checks, ({ statements }) => statements.join().length + 300).map((part, i) => {
    const { declare, body } = running(part, ROWS);
    return executeImmediate({
      declare,
      body: [...(i ? [EARLIER_ROWS] : []), ...body, REPORT, "RETURN TABLE(report);"],
    });
  });
  const again = `-- To see those rows again: SELECT * FROM ${SHOWN}`;
  return parts.map((part) => `${part}\nSET task2dt_checks = (SELECT LAST_QUERY_ID()); ${again}`).join("\n\n");
}

/** The last statement of a script. A block cannot both return rows and raise, so this one reads the rows shown. */
export function conclusion(stops: readonly Stop[], otherwise: string): string {
  const rest = "IFF(open_points = 0, '', ' Read the ' || open_points || ' UNKNOWN or WARN rows above.')";
  return executeImmediate({
    body: [
      ...stops.map((stop) => stopAt(stop, `EXISTS (SELECT 1 FROM ${SHOWN} WHERE status = '${stop.status}')`)),
      `LET open_points INTEGER := (SELECT COUNT(*) FROM ${SHOWN} WHERE status <> 'PASS');`,
      `RETURN ${quoteString(otherwise)} || ${rest};`,
    ],
  });
}

/** A check whose one row counts what `rows` holds, and has the status `ifAny` unless that is nothing. */
export const counting = (name: string, ifAny: "WARN" | "FAIL", note: string, rows: string): string =>
  outcome(name, `IFF(COUNT(*) > 0, '${ifAny}', 'PASS')`, "COUNT(*)", note, rows);
