import type { BlockerPage } from "../pages";

export const severalCopies: BlockerPage = {
  title: "The definitions differ between environments",
  paragraphs: [
    "Several folders define a task or its table under one name, as for tenants or stages, and the copies read a " +
      "table that moves with them. One script would then create each copy over the one before.",
    "Or a condition such as {% if env == 'prod' %}, or a migration in a folder such as test/, redefines the task or what it uses. " +
      "Converting the wrong one would put a test environment's query into production.",
  ],
  help:
    "An account holds one of them. Plan one environment at a time: leave other folders out with --exclude, give a " +
    "Jinja condition its variable with --var, or plan an export of the account.",
  liftedBy: ["`--exclude`", "`--var`"],
};
