import { remark } from "../file";
import { restoreState } from "./graphs";
import type { Ledger } from "./ledger";
import type { Switch } from "./switch";
import { driftsApart, firstName, setScheduling, spareName } from "./tables";

/** Undoes a cutover that has not got past its checks. */
export function handBack({ pipeline: { tables }, graphs }: Switch, ledger: Ledger): string[] {
  return [
    remark("No name has changed yet, so the old tasks simply go back to work."),
    ...graphs.map((graph) => restoreState(ledger, graph)),
    ...setScheduling("RESUME", tables, firstName),
    ...setScheduling("SUSPEND", tables.filter(driftsApart), spareName),
    ...ledger.forget(),
  ];
}
