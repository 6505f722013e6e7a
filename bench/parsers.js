/** Our parser beside the two libraries that were considered for its place. */
const { median, secondsOf } = require("./measure");

const ROUNDS = 5;

/** Each `parse` gives a tree, or throws. */
async function loadParsers() {
  const { Parser } = require("node-sql-parser/build/snowflake");
  const datafusion = await import("@guanmingchiu/sqlparser-ts");
  await datafusion.init();
  const pegjs = new Parser();
  return [
    { name: "task2dt", parse: require("../dist/src/sql/parse").parseStatement },
    { name: "@guanmingchiu/sqlparser-ts", parse: (sql) => datafusion.parse(sql, "snowflake") },
    { name: "node-sql-parser", parse: (sql) => pegjs.astify(sql, { database: "snowflake" }) },
  ];
}

function reads({ parse }, sql) {
  try {
    parse(sql);
    return true;
  } catch {
    return false;
  }
}

/** The statements that each parser reads, and its speed once warm on those that all of them read. */
async function compareParsers(statements) {
  const parsers = await loadParsers();
  const read = parsers.map((parser) => new Set(statements.filter((sql) => reads(parser, sql))));
  const shared = statements.filter((sql) => read.every((own) => own.has(sql)));
  const megabytes = shared.join("").length / 1e6;
  return parsers.map(({ name, parse }, index) => {
    const speed = () => {
      let [passes, seconds] = [0, 0];
      for (; seconds < 0.3; passes++) seconds += secondsOf(() => shared.forEach((sql) => parse(sql)));
      return (passes * megabytes) / seconds;
    };
    return { name, read: [...read[index]], speed: median(Array.from({ length: ROUNDS }, speed)) };
  });
}

module.exports = { compareParsers };
