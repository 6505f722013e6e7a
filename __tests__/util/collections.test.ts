import { recent } from "../../src/util/collections";

test("recent makes a value again only once it is no longer among the latest", () => {
  const made = [];
  const upper = recent(2, (key: string) => (made.push(key), key.toUpperCase()));
  expect([..."abacab"].map(upper).join("")).toBe("ABACAB");
  expect(made.join("")).toBe("abcb");
});
