// Every preset's sender: the provider's own signer where it has one, and otherwise node:crypto.
// Nothing here is shared with the verifier.
//
//   sign(message)      the request's headers. A message is {key, body, url, id, ms, seconds, date}
//   body(message)      the body, from the message's `event`. By default, that event as JSON
//   query(message)     what the sender adds to the URL
//   credentials()      {secret, key}. By default, random text
//   timed              a time is signed
//   alter(body)        a change that the signature must notice, or false where none is signed
//   accepted, refused  the answers that the provider needs, if not the usual ones
//   repeatsAreNew      the same request again is another event

import { proofSenders } from "./proof-senders.mjs";
import { ai } from "./senders/ai.mjs";
import { banking } from "./senders/banking.mjs";
import { billing } from "./senders/billing.mjs";
import { code } from "./senders/code.mjs";
import { commerce } from "./senders/commerce.mjs";
import { crm } from "./senders/crm.mjs";
import { documents } from "./senders/documents.mjs";
import { email } from "./senders/email.mjs";
import { generic } from "./senders/generic.mjs";
import { identity } from "./senders/identity.mjs";
import { infrastructure } from "./senders/infrastructure.mjs";
import { media } from "./senders/media.mjs";
import { meetings } from "./senders/meetings.mjs";
import { messaging } from "./senders/messaging.mjs";
import { payments } from "./senders/payments.mjs";
import { screening } from "./senders/screening.mjs";

export const senders = {
  ...ai,
  ...banking,
  ...billing,
  ...code,
  ...commerce,
  ...crm,
  ...documents,
  ...email,
  ...generic,
  ...identity,
  ...infrastructure,
  ...media,
  ...meetings,
  ...messaging,
  ...payments,
  ...screening,
  ...proofSenders,
};
