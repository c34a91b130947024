// The threshold, and the spans and verdicts that an answer has at it.

// Null until the slider moves: each answer then keeps the threshold that the detector used for it.
let chosenThreshold = null;

const overlap = (one, other) => one.start < other.end && other.start < one.end;
const likeliest = (items) => items.reduce((best, item) => (item.prob > best.prob ? item : best), items[0]);

function wordsOf({ words: packed }) {
  const words = [];
  for (let at = 0, end = 0; at < packed.length; at += 3) {
    const start = end + packed[at];
    end = start + packed[at + 1];
    words.push({ start, end, prob: packed[at + 2] });
  }
  return words;
}

// Runs of words over the threshold, as the detector makes them. A correction only fits its own span.
function spansOf(view) {
  if (chosenThreshold === null) return view.spans;
  const spans = [];
  let open = null;
  for (const { start, end, prob } of wordsOf(view)) {
    if (prob <= chosenThreshold) open = null;
    else if (open) Object.assign(open, { end, prob: Math.max(open.prob, prob) });
    else spans.push((open = { start, end, prob }));
  }
  return spans.map((span) => {
    const known = view.spans.find((other) => overlap(span, other));
    return known?.start === span.start && known.end === span.end ? known : { ...span, type: known?.type };
  });
}

function verdictOf(claim, spans) {
  if (chosenThreshold === null || claim.verdict === "unchecked") return claim.verdict;
  if (spans.length) return likeliest(spans).type ?? "marked";
  return claim.verdict === "not_a_claim" ? claim.verdict : "supported";
}

// Each claim with its spans. A span that is in no claim stands as one, so that it is still listed.
function claimsOf(view, spans) {
  const claims = view.claims.map((claim) => {
    const own = spans.filter((span) => overlap(span, claim));
    const { start, end, prob, sources } = claim;
    return { start, end, prob, sources, spans: own, verdict: verdictOf(claim, own) };
  });
  const strays = spans
    .filter((span) => !claims.some((claim) => overlap(span, claim)))
    .map((span) => ({ ...span, spans: [span], sources: [], verdict: span.type ?? "marked" }));
  return [...claims, ...strays].sort((one, other) => one.start - other.start);
}

const isJudged = (claim) => claim.verdict !== "not_a_claim" && claim.verdict !== "unchecked";

function supportOf(claims) {
  const judged = claims.filter(isJudged);
  const supported = judged.filter((claim) => claim.verdict === "supported");
  return judged.length && `${supported.length.toLocaleString("en")} of ${counted(judged.length, "claim")} supported`;
}

function showThreshold(views) {
  const own = new Set(views.filter((view) => !view.error).map((view) => view.threshold));
  const value = chosenThreshold ?? [...own][0] ?? 0.5;
  const varies = chosenThreshold === null && own.size > 1;
  byId("threshold").value = value;
  byId("threshold-value").textContent = varies ? "per answer" : value.toFixed(2);
  byId("reset").ariaDisabled = chosenThreshold === null;
}

function onThreshold(draw) {
  const choose = (value) => {
    chosenThreshold = value;
    draw();
  };
  byId("threshold").oninput = (event) => choose(event.target.valueAsNumber);
  byId("reset").onclick = () => choose(null);
}
