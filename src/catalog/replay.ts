/** Runs through the scripts as Snowflake would, and collects what they define. */
import { parseName, type Identifier } from "../sql/names";
import { quoteString } from "../sql/strings";
import { UsageError } from "../util/errors";
import type { FileSession } from "./ddl/reader";
import { ScriptReader } from "./ddl/script";
import { finishTable } from "./ddl/tables";
import { withSemicolons } from "./delimiters";
import { newEstate, type EstateDraft } from "./estate";
import { isOwnVersion, migrationOf, type Migrations } from "./migrations";
import { requireOneOrder } from "./deploy-tools/disputes";
import { withBranchesChosen, withoutEscapes } from "./rendering";
import { fillTemplates } from "./templates";
import type { CatalogOptions, Script } from "./types";

function contextPart(option: string, text: string | undefined): Identifier | null {
  if (text === undefined) return null;
  const [part, extra] = parseName(text) ?? [];
  if (!part || extra) throw new UsageError(`--${option} takes one name, such as RAW or "My name". It got: ${text}`);
  return part;
}

export function replay(
  scripts: readonly Script[],
  options: CatalogOptions,
  migrations: Migrations,
  onScript: () => void,
): EstateDraft {
  const estate = newEstate(migrations.projectIds);
  const [database, schema] = [contextPart("database", options.database), contextPart("schema", options.schema)];
  const values = new Map(Object.entries(options.vars ?? {}).map(([name, value]) => [name.toUpperCase(), value]));
  const postponed: (() => void)[] = [];
  const definitions = scripts.filter(({ listing }) => !listing).sort((a, b) => migrations.compare(a.file, b.file));

  for (const group of [definitions, scripts.filter(({ listing }) => listing)]) {
    let session: FileSession | undefined;
    for (const script of group) {
      onScript();
      const { file } = script;
      const migration = migrationOf(file);
      const skipped = migration && migrations.reasonToSkip(file);
      if (skipped) {
        estate.problems.push({ message: skipped, location: script.locate(0) });
        continue;
      }
      // The literals of a program share a connection, and so do the cells of a notebook. The cells of an export share nothing.
      if (session?.scope.file !== file || script.container === "sql" || script.container === "export") {
        const scope = { database, schema, file };
        const variables = new Map([...values].map(([name, value]) => [name, quoteString(value)]));
        session = { scope, role: null, variables, handWritten: false, migration: !!migration, postponed };
      }
      estate.readsReturnValues ||= /SYSTEM\$GET_PREDECESSOR_RETURN_VALUE/i.test(script.text);
      const marked = isOwnVersion(script) ? { ...script, isOwn: true } : script;
      const filled = fillTemplates(withBranchesChosen(marked, values), values);
      new ScriptReader(estate, session).read(withoutEscapes(withSemicolons(filled)));
    }
    for (const change of postponed.splice(0)) change();
  }
  requireOneOrder(migrations.projects, estate.mentions);
  for (const table of [...estate.unfinished.keys()]) finishTable(estate, table);
  return estate;
}
