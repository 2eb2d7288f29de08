import type { PartnerRuleName } from "../../kernel/call.ts";
import { publicationOf } from "../partners/admitting.ts";
import { type PartnerRule, partnerView } from "../partners/rows.ts";
import { deletePush, listPushes, putPush } from "./pushes.ts";
import { cancelOwnTask, followOwnTask, getOwnTask, listOwnTasks } from "./reading.ts";
import { openMessage, takeMessage } from "./receiving.ts";

/** All that a partner's token can do. */
export const partnerRules: { [Name in PartnerRuleName]: PartnerRule<Name> } = {
  "partners.me": partnerView,
  "a2a.card": publicationOf,
  "a2a.open": openMessage,
  "a2a.send": takeMessage,
  "a2a.get": getOwnTask,
  "a2a.follow": followOwnTask,
  "a2a.list": listOwnTasks,
  "a2a.cancel": cancelOwnTask,
  "a2a.pushes": listPushes,
  "a2a.putPush": putPush,
  "a2a.deletePush": deletePush,
};
