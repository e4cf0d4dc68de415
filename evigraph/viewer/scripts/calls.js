// Each model call, with its cost, prompt and reply.

function callOf([event, role, prompt, given]) {
  const [model, reply, tokensIn, tokensOut, seconds, usd, truncated, note] = given ?? [];
  const answer = given && { model, reply, tokensIn, tokensOut, seconds, usd, truncated, note };
  return { event, role, prompt, answer };
}

function callsTab() {
  const [calls, spent] = [run.calls.map(callOf), run.spent];
  if (!calls.length) return empty("No model has been called.");
  const answered = (show) => (call) => (call.answer ? show(call.answer) : "–");
  const open = (call) => (event) => inspectCall(event.currentTarget, call);
  const columns = [
    { title: "Event", numeric: true, cell: (call) => whole(call.event) },
    { title: "Role", cell: (call) => [link(open(call), call.role), " ", callBadge(call)] },
    { title: "Model", cell: answered((answer) => answer.model) },
    { title: "Tokens in", numeric: true, cell: answered((a) => tokens(a, a.tokensIn)) },
    { title: "Tokens out", numeric: true, cell: answered((a) => tokens(a, a.tokensOut)) },
    { title: "Took", numeric: true, cell: answered((answer) => duration(answer.seconds)) },
    { title: "Cost", numeric: true, cell: answered((answer) => dollars(answer.usd)) },
  ];
  const usd = calls.reduce((sum, call) => sum + (call.answer?.usd ?? 0), 0);
  const figures = [
    counted(spent.model_calls, "call"),
    `${whole(spent.prompt_tokens)} tokens in`,
    `${whole(spent.completion_tokens)} out`,
    `cost ${totalCost({ ...spent, usd })}`,
    spent.unpriced_calls > 0 && `${counted(spent.unpriced_calls, "call")} with no known price`,
  ];
  return el(
    "div.broad",
    el(
      "p.figures",
      figures.map((text) => text && el("span", text)),
    ),
    pagedTable(columns, calls, { name: "calls" }),
  );
}

/** The counts of a reply that came from outside are estimates. */
const tokens = (answer, count) => (answer.model === "external" ? "≈ " : "") + whole(count);

function callBadge({ answer }) {
  return answer ? answer.truncated && badge("failed", "cut off") : badge("waiting", "no answer");
}

function inspectCall(from, seen) {
  inspect(from, () => {
    const { event, role, prompt, answer } = callOf(run.calls.find(([at]) => at === seen.event));
    return [
      `Model call, event ${whole(event)}`,
      role,
      answer &&
        facts(["Model", answer.model], ["Cost", dollars(answer.usd)], ["Note", answer.note]),
      section("Reply", answer ? recorded(answer.reply, replyView) : note("None yet.")),
      section("Prompt", recorded(prompt, promptView)),
    ];
  });
}

function promptView(text) {
  const { system, user, schema } = JSON.parse(text);
  return [
    block(user),
    fold("System prompt", () => block(system)),
    fold("Schema of the reply", () => block(JSON.stringify(schema, null, 2))),
  ];
}

/** Field by field, so that code keeps its lines. A reply with no JSON is shown as it came. */
function replyView(text) {
  let reply;
  try {
    // Models put fences and remarks around it.
    reply = JSON.parse(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1));
  } catch {
    return block(text);
  }
  return [el("div.reply", fields(reply)), fold("As it came", () => block(text))];
}

function fields(value) {
  if (typeof value === "string" && value) return value.includes("\n") ? listing(value) : value;
  const entries = typeof value === "object" ? Object.entries(value ?? {}) : [];
  if (!entries.length) return el("code", JSON.stringify(value));
  const field = ([name, item]) =>
    el("li", !Array.isArray(value) && el("b", `${name} `), fields(item));
  return el(Array.isArray(value) ? "ol" : "ul", entries.map(field));
}
