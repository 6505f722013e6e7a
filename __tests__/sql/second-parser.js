/** Reads a JSON list of statements, and prints for each the error of Apache DataFusion's parser, or null. */
const { readFileSync } = require("node:fs");

import("@guanmingchiu/sqlparser-ts").then(async ({ init, validate }) => {
  await init();
  const errorOf = (sql) => {
    try {
      validate(sql, "snowflake");
      return null;
    } catch (error) {
      return error.message;
    }
  };
  console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(errorOf)));
});
