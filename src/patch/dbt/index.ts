/** The declarative tables of a plan as the models of a dbt project, with the sources that they read. */
import { DBT_FOLDER } from "../../input/manifest";
import { finalName } from "../../plan/names";
import type { Plan, TablePlan } from "../../plan/types";
import { finalDefinition } from "../../scripts/cutover/tables";
import { listOf } from "../../util/wording";
import { append, ensure } from "../../util/collections";
import { idOf, lastPart, type Identifier, type Name } from "../../sql/names";
import { jinjaText, quoted } from "./jinja";
import { dbtLosses, replacementHarm } from "./losses";
import { modelText } from "./model";

/** dbt renders the values of a YAML file too. */
const nameScalar = ({ text }: Identifier): string => quoted(jinjaText(text));

/** Names for dbt: safe in a path and in Jinja, and unique on a case-insensitive file system too. */
class Labels {
  private readonly taken = new Set<string>();

  take(name: Name): string {
    const letters = name.map(({ value }) => value.toLowerCase().replace(/[^a-z0-9]+/g, "_")).join("_");
    const base = letters
      .replace(/^_+|_+$/g, "")
      .slice(0, 80)
      .replace(/^(?=\d|$|(con|prn|aux|nul|com\d|lpt\d)$)/, "t_");
    let label = base;
    for (let count = 2; this.taken.has(label); count++) label = `${base}_${count}`;
    this.taken.add(label);
    return label;
  }
}

class Sources {
  private readonly labels = new Labels();
  private readonly schemas = new Map<
    string,
    { label: string; schema: Name; labels: Labels; tables: Map<string, { label: string; name: Name }> }
  >();

  callFor(name: Name): string {
    const schema = name.slice(0, -1);
    const source = ensure(this.schemas, idOf(schema), () => ({
      label: this.labels.take(schema),
      schema,
      labels: new Labels(),
      tables: new Map(),
    }));
    const table = ensure(source.tables, idOf(name), () => ({ label: source.labels.take(name.slice(-1)), name }));
    return `source('${source.label}', '${table.label}')`;
  }

  /** An unqualified source defaults to the dbt target's database and schema. */
  get text(): string {
    const lines = [...this.schemas.values()].flatMap(({ label, schema, tables }) => [
      `  - name: "${label}"`,
      ...schema.slice(0, -1).map((database) => `    database: ${nameScalar(database)}`),
      `    schema: ${schema.length ? nameScalar(lastPart(schema)) : '"{{ target.schema }}"'}`,
      "    tables:",
      ...[...tables.values()].flatMap((table) => [
        `      - name: "${table.label}"`,
        `        identifier: ${nameScalar(lastPart(table.name))}`,
      ]),
    ]);
    return `${["version: 2", "", `sources:${lines.length ? "" : " []"}`, ...lines].join("\n")}\n`;
  }
}

/** dbt can create neither a custom incremental table nor one in an external catalog. Those are sources to the models. */
const isModel = ({ strategy, definition }: TablePlan): boolean =>
  strategy === "declarative" && definition.iceberg !== "external";

/** Copies of a task in several folders each give a model of one table. */
export function dbtWarnings({ tasks, pipelines }: Plan): string[] {
  const files = new Map<string, string[]>();
  for (const { tables, location } of tasks)
    for (const table of tables.filter(isModel)) append(files, idOf(finalName(table)), location.file);
  const rivals = [...files]
    .filter(([, from]) => from.length > 1)
    .map(
      ([table, from]) =>
        `${table} gets a dbt model from each of ${listOf(from)}, and dbt takes only one. Keep one, or name one environment's folder.`,
    );
  const losses = pipelines.flatMap((pipeline) =>
    pipeline.tables.flatMap((table) => {
      if (table.definition.iceberg !== "external") return isModel(table) ? dbtLosses(table, pipeline) : [];
      return `${idOf(finalName(table))} gets no dbt model: dbt cannot create a dynamic table in an external catalog.`;
    }),
  );
  return [...rivals, ...losses];
}

export function* dbtFiles({ pipelines }: Plan): Generator<{ path: string; text: string }> {
  const [labels, sources] = [new Labels(), new Sources()];
  let count = 0;
  for (const pipeline of pipelines) {
    const models = new Map<string, string>();
    for (const table of pipeline.tables.filter(isModel)) {
      const label = labels.take(finalName(table).slice(-1));
      const callFor = (name: Name): string => models.get(idOf(name)) ?? sources.callFor(name);
      const text = modelText(finalDefinition(table), label, callFor, replacementHarm(table, pipeline));
      yield { path: `${DBT_FOLDER}/${label}.sql`, text };
      models.set(idOf(finalName(table)), `ref('${label}')`);
      count++;
    }
  }
  if (count > 0) yield { path: `${DBT_FOLDER}/sources.yml`, text: sources.text };
}
