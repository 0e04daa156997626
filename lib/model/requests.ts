// What kind of thing a request is, by its wording. It knows English and Portuguese.

/** Longer requests mostly bring a subject of their own. */
const SHORT_REPLY_CHARACTERS = 90;
const ASSENT =
  /^(?:y|ye[sap]+h?|yup|ok(?:ay)?|sure|right|alright|fine|good|great|perfect|agreed?|approved?|correct|please|sounds? (?:good|great|right)|lgtm|makes sense|no|nope|sim|isso|pode(?: ser)?|claro|beleza|n[aã]o|👍)(?![\p{L}\d'-])/iu;
const GO_ON =
  /^(?:(?:please|now|then|ok|let'?s|lets|can you|could you|just|vamos),? )*(?:go(?: ahead| on| for it| with .{1,30})?|continue|carry on|keep going|proceed|resume|next|try again|retry|ship it|start(?: implementing)?|(?:do|fix|apply|implement|add|try|make|run|address|use|take) (?:it|that|this|them|these|those|both|all|so|the (?:plan|fix|change|first|second|third|last|latter|former|rest)\w*|(?:option |number |#)?(?:[a-e]|\d+))(?: (?:one|then|now|please|too|first|of them))*|continu[ae]r?|segue|prossiga|faz (?:isso|[a-e]|\d)|manda ver)[\s.!?,]*(?:please|thanks)?[.!?]?$/iu;
const CHOICE =
  /^(?:option |op[cç][aã]o |#)?(?:[a-e]|\d{1,2})(?:(?:,| and| e| ?[+&]) ?(?:[a-e]|\d{1,2}))*[.)!]?(?: please)?$|^(?:both|all(?: of them)?|the (?:first|second|third|last|latter|former)(?: one)?)\.?$/i;

/** Whether a request makes sense only as a reply to what the agent said before it, as "yes" or "do B" does. */
export function isBareReply(request: string): boolean {
  const text = request.trim();
  return text.length <= SHORT_REPLY_CHARACTERS && (ASSENT.test(text) || GO_ON.test(text) || CHOICE.test(text));
}

export function isRescueRequest(request: string): boolean {
  return /^\/rescue(?: |$)/.test(request);
}
