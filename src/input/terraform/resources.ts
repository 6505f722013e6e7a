/** The statements that the Snowflake provider would run for each resource, in its old and new spellings. */
import { joinedText } from "../../sql/source-map";
import { words } from "../../util/collections";
import { clause, columnList, identifier, joined, nameOf, options, reference, string, type Ddl } from "./ddl";
import { Unreadable, type Fields } from "./fields";
import { isKnown, sliceParts, stringOf } from "./values";

/** `written` names the arguments that the block sets. */
type Statements = (fields: Fields, type: string, written: readonly string[]) => Ddl[];
type Statement = (fields: Fields, type: string) => Ddl;

function one(statement: Statement): Statements {
  return (fields, type) => [statement(fields, type)];
}

/** Every other argument of a task is an option or a session parameter of the same name. */
const TASK_CLAUSES = words(`database schema name warehouse schedule after when finalize sql_statement started enabled
  session_parameters target_completion_interval error_integration execute_as_user timeouts
  count for_each depends_on provider lifecycle`);
const UNITS = ["seconds", "minutes", "hours"];

function interval(fields: Fields, name: string): Ddl {
  const [block] = fields.blocks(name);
  const unit = UNITS.find((each) => block?.text(each));
  const cron = block?.text("using_cron");
  if (cron) return ["'USING CRON ", cron, "'"];
  return unit ? ["'", block?.text(unit), ` ${unit.toUpperCase()}'`] : string(fields.text(name));
}

const task: Statements = (fields, _, written) => {
  const after = fields.list("after");
  const parameters = fields.value("session_parameters");
  const settings = parameters?.kind === "map" ? parameters.keys : [];
  const others = written.filter((name) => !TASK_CLAUSES.has(name));
  const isOff = ["started", "enabled"].every((name) => !fields.text(name) || stringOf(fields.value(name)) === "false");
  return [
    [
      ["CREATE TASK ", nameOf(fields)],
      clause(" WAREHOUSE = ", identifier(fields.text("warehouse"))),
      clause(" SCHEDULE = ", interval(fields, "schedule")),
      clause(" TARGET_COMPLETION_INTERVAL = ", interval(fields, "target_completion_interval")),
      clause(" ERROR_INTEGRATION = ", identifier(fields.text("error_integration"))),
      clause(" FINALIZE = ", reference(fields.text("finalize"))),
      options(fields, others),
      fields.blocks("session_parameters").map((block) => options(block, settings)),
      after.length > 0 && [" AFTER ", joined(after.map(reference))],
      clause(" EXECUTE AS USER ", identifier(fields.text("execute_as_user"))),
      clause("\nWHEN ", fields.text("when")),
      ["\nAS\n", fields.required("sql_statement")],
    ],
    (isOff || fields.isTrue("started", "enabled")) && ["ALTER TASK ", nameOf(fields), isOff ? " SUSPEND" : " RESUME"],
  ];
};

const stream: Statement = (fields) => {
  if (!isKnown(fields.value("append_only"))) throw new Unreadable("its append_only is not known. Set it with --var");
  const sources = ["table", "view", "external_table", "stage"];
  const source = sources.find((name) => fields.text(name, `on_${name}`)) ?? "table";
  const point = (word: string, block: Fields): Ddl =>
    ["timestamp", "offset", "statement", "stream"].map((key) =>
      clause(` ${word.toUpperCase()} (${key.toUpperCase()} => `, string(block.text(key)), ")"),
    );
  return [
    ["CREATE STREAM ", nameOf(fields)],
    [` ON ${source.toUpperCase().replace("_", " ")} `, reference(fields.required(source, `on_${source}`))],
    ["at", "before"].map((word) => fields.blocks(word).map((block) => point(word, block))),
    options(fields, ["append_only", "insert_only", "show_initial_rows", "comment"]),
  ];
};

const tagsOf = (fields: Fields): Ddl =>
  fields.blocks("tag").map((tag) => [" WITH TAG (", nameOf(tag), " = ", string(tag.required("value")), ")"]);

const counting = (identity: Fields): Ddl => joined(["start_num", "step_num"].map((key) => identity.text(key) ?? "1"));

function column(fields: Fields): Ddl {
  const type = fields.required("type");
  const isText = /char|string|text/i.test(joinedText(type));
  return [
    [identifier(fields.required("name")), " ", type],
    clause(" COLLATE ", string(fields.text("collate"))),
    (fields.isTrue("not_null") || stringOf(fields.value("nullable")) === "false") && " NOT NULL",
    fields
      .blocks("default")
      .map((value) => [
        clause(" DEFAULT ", isText ? string(value.text("constant")) : value.text("constant")),
        clause(" DEFAULT ", value.text("expression")),
        clause(" DEFAULT ", value.text("sequence"), ".NEXTVAL"),
      ]),
    fields.blocks("identity").map((block) => [" IDENTITY (", counting(block), ")"]),
    clause(" WITH MASKING POLICY ", reference(fields.text("masking_policy"))),
    clause(" COMMENT ", string(fields.text("comment"))),
  ];
}

const TABLE_KINDS: Readonly<Record<string, string>> = {
  snowflake_hybrid_table: "HYBRID ",
  snowflake_iceberg_table: "ICEBERG ",
};

const table: Statement = (fields, type) => {
  const keys = [...fields.blocks("primary_key"), ...fields.blocks("primary_key_constraint")].map((key) =>
    clause("PRIMARY KEY ", columnList(key, "keys") || columnList(key, "columns")),
  );
  const clustering = fields.list("cluster_by");
  return [
    [`CREATE ${TABLE_KINDS[type] ?? ""}TABLE `, nameOf(fields)],
    [" (", joined([...fields.blocks("column").map(column), ...keys]), ")"],
    clustering.length > 0 && [" CLUSTER BY (", joined(clustering), ")"],
    options(fields, ["data_retention_time_in_days", "change_tracking", "comment"]),
    tagsOf(fields),
  ];
};

const externalTable: Statement = (fields) => {
  const columns = fields.blocks("column").map((each) => [column(each), clause(" AS (", each.text("as"), ")")]);
  return ["CREATE EXTERNAL TABLE ", nameOf(fields), " (", joined(columns), ")"];
};

const policy = (fields: Fields, kind: string): Ddl =>
  fields
    .blocks(`${kind.toLowerCase().replace(" ", "_")}_policy`)
    .map((block) => [
      [` WITH ${kind} POLICY `, reference(block.required("policy_name"))],
      clause(" ON ", columnList(block, "on")),
    ]);

const view: Statement = (fields, type) => {
  const columns = fields
    .blocks("column")
    .map((each) => [identifier(each.required("column_name")), policy(each, "MASKING"), policy(each, "PROJECTION")]);
  return [
    ["CREATE ", fields.isTrue("is_secure") && "SECURE ", fields.isTrue("is_recursive") && "RECURSIVE "],
    [type === "snowflake_materialized_view" && "MATERIALIZED ", "VIEW ", nameOf(fields)],
    columns.length > 0 && [" (", joined(columns), ")"],
    [policy(fields, "ROW ACCESS"), policy(fields, "AGGREGATION"), options(fields, ["change_tracking", "comment"])],
    [" AS\n", fields.required("statement")],
  ];
};

const dynamicTable: Statement = (fields) => {
  const [lag] = fields.blocks("target_lag");
  return [
    ["CREATE DYNAMIC TABLE ", nameOf(fields)],
    clause(" TARGET_LAG = ", lag?.isTrue("downstream") ? "DOWNSTREAM" : string(lag?.text("maximum_duration"))),
    clause(" WAREHOUSE = ", identifier(fields.text("warehouse"))),
    clause(" REFRESH_MODE = ", fields.text("refresh_mode")),
    clause(" INITIALIZE = ", fields.text("initialize")),
    [options(fields, ["comment"]), " AS\n", fields.required("query")],
  ];
};

const routine: Statement = (fields, type) => {
  const [, kind = "", language] = type.split("_");
  const parameters = fields.blocks("arguments").map((each) => [
    // The resources without a language in their type leave the names unquoted.
    language ? identifier(each.required("arg_name")) : each.required("name"),
    [" ", each.required("arg_data_type", "type"), clause(" DEFAULT ", each.text("arg_default_value"))],
  ]);
  const body = fields.text(`${kind}_definition`, "statement");
  return [
    [`CREATE ${kind.toUpperCase()} `, nameOf(fields), "(", joined(parameters), ")"],
    [" RETURNS ", fields.required("return_type")],
    [" LANGUAGE ", language?.toUpperCase() ?? fields.text("language") ?? "SQL"],
    clause(" ", fields.text("return_results_behavior", "return_behavior")),
    options(fields, ["handler"]),
    clause(" EXECUTE AS ", fields.text("execute_as")),
    clause(" AS ", body && joinedText(body).includes("$$") ? string(body) : clause("$$", body, "\n$$")),
  ];
};

const container: Statement = (fields, type) => [
  ["CREATE ", fields.isTrue("is_transient") && "TRANSIENT ", type === "snowflake_schema" ? "SCHEMA" : "DATABASE"],
  [" IF NOT EXISTS ", nameOf(fields)],
  options(fields, ["data_retention_time_in_days", "max_data_extension_time_in_days", "default_ddl_collation"]),
];

/** The objects of a grant: one by its name, or all or future ones in a schema or database. */
function grantedOn(on: Fields): Ddl {
  const [bulk] = ["all", "future"].flatMap((word) => on.blocks(word).map((block) => ({ word, block })));
  if (!bulk) return on.text("object_name") && [on.required("object_type"), " ", reference(on.text("object_name"))];
  const { word, block } = bulk;
  const schema = reference(block.text("in_schema"));
  const place = schema ? ["SCHEMA ", schema] : ["DATABASE ", reference(block.required("in_database"))];
  return [`${word.toUpperCase()} `, block.required("object_type_plural"), " IN ", place];
}

const grant: Statements = (fields, type) => {
  const isOwnership = type === "snowflake_grant_ownership";
  return fields.blocks(isOwnership ? "on" : "on_schema_object").map((on) => {
    const granted = isOwnership ? "OWNERSHIP" : fields.isTrue("all_privileges") && "ALL";
    const privileges = granted || joined(fields.list("privileges"));
    const role = clause("DATABASE ROLE ", reference(fields.text("database_role_name")));
    const grantee = role ?? ["ROLE ", identifier(fields.required("account_role_name", "role_name"))];
    const objects = grantedOn(on);
    return objects && ["GRANT ", privileges, " ON ", objects, " TO ", grantee];
  });
};

const execute: Statements = (fields) => {
  fields.value("revert"); // A file that it names is then not taken for a script that has run.
  return [fields.required("execute")];
};

const altering = (fields: Fields, argument: string): Ddl => ["ALTER TABLE ", reference(fields.required(argument))];

/** A tag may carry a masking policy, so a table's replacement must not lose it. */
const tagging: Statements = (fields) => {
  const kind = stringOf(fields.value("object_type"))?.toUpperCase();
  const tag = [" SET TAG ", reference(fields.required("tag_id")), " = ", string(fields.text("tag_value")) ?? "''"];
  return fields.list("object_identifiers").map((name) => {
    const dot = joinedText(name).lastIndexOf(".");
    const [owner, column] = [sliceParts(name, 0, dot), sliceParts(name, dot + 1, Infinity)].map(reference);
    if (kind === "COLUMN") return ["ALTER TABLE ", owner, " MODIFY COLUMN ", column, tag];
    return kind === "TABLE" && ["ALTER TABLE ", reference(name), tag];
  });
};

const constraint: Statement = (fields) =>
  /^(?:PRIMARY KEY|UNIQUE)$/i.test(stringOf(fields.value("type")) ?? "") && [
    [altering(fields, "table_id"), " ADD ", fields.text("type"), " ", columnList(fields, "columns")],
    fields.isTrue("rely") && " RELY",
  ];

const masking: Statement = (fields) => [
  [altering(fields, "table"), " MODIFY COLUMN ", identifier(fields.required("column"))],
  [" SET MASKING POLICY ", reference(fields.required("masking_policy"))],
];

/** In the order in which they are replayed: Terraform's files have none. */
export const RESOURCES: readonly (readonly [RegExp, Statements])[] = [
  [/^snowflake_database$/, one(container)],
  [/^snowflake_schema$/, one(container)],
  [/^snowflake_(?:hybrid_|iceberg_)?table$/, one(table)],
  [/^snowflake_external_table$/, one(externalTable)],
  [/^snowflake_(?:materialized_)?view$/, one(view)],
  [/^snowflake_dynamic_table$/, one(dynamicTable)],
  [/^snowflake_(?:procedure|function)(?:_(?:sql|javascript|python|java|scala))?$/, one(routine)],
  [/^snowflake_stream(?:_on_\w+)?$/, one(stream)],
  [/^snowflake_pipe$/, (fields) => [["CREATE PIPE ", nameOf(fields), " AS\n", fields.required("copy_statement")]]],
  [/^snowflake_task$/, task],
  [/^snowflake_(?:unsafe_)?execute$/, execute],
  [/^snowflake_table_constraint$/, one(constraint)],
  [/^snowflake_table_column_masking_policy_application$/, one(masking)],
  [/^snowflake_tag_association$/, tagging],
  [/^snowflake_grant_(?:ownership|privileges_to_(?:account_|database_)?role)$/, grant],
];
