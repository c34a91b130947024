// One outcome as a card: the answer, and under it the claims that are marked or chosen.

const badge = (className, text) => element("span", { className: `badge ${className}` }, [text]);

function spanLineOf(span, claim, slice) {
  const notes = [
    `${percent(span.prob)} likely wrong`,
    span.type !== claim.verdict && span.type,
    span.correction && "the evidence says",
  ];
  return element("span", { className: "span", title: `characters ${span.start} to ${span.end}` }, [
    prose("b", "", slice(span.start, span.end)),
    element("small", {}, [notes.filter(Boolean).join("; ")]),
    span.correction && prose("ins", "correction", span.correction),
  ]);
}

function noSourceOf(claim) {
  const reasons = { unchecked: "There was no evidence to check it against.", not_a_claim: "There is nothing to check." };
  return element("p", { className: "empty" }, [reasons[claim.verdict] ?? "No source was found in the evidence."]);
}

function findingOf(view, claim, pieces, slice) {
  const lines = claim.spans.map((span) => spanLineOf(span, claim, slice));
  const text = prose("span", "", pieces.map((piece) => piece.textContent).join(pieces[0]?.closest("td") ? " " : ""));
  const summary = [badge(claim.verdict, claim.verdict.replaceAll("_", " ")), ...(lines.length ? lines : [text])];
  const sources = () => (claim.sources.length ? claim.sources.map((source) => excerptOf(view, source)) : [noSourceOf(claim)]);
  const finding = disclosure("finding", [element("span", { className: "spans" }, summary)], sources);
  return Object.assign(finding, { hidden: !lines.length });
}

// Choosing a claim opens its sources and closes the last one's. Escape goes back to the claim.
function findingsOf(view, claims, piecesOf, slice) {
  const findings = new Map(claims.map((claim) => [claim, findingOf(view, claim, piecesOf.get(claim), slice)]));
  let chosen = null;
  function choose(claim) {
    for (const each of new Set([chosen, claim])) {
      if (!each) continue;
      const open = each === claim;
      Object.assign(findings.get(each), { open, hidden: !open && !each.spans.length }).fill();
      for (const piece of piecesOf.get(each)) piece.classList.toggle("chosen", open);
    }
    chosen = claim;
  }
  for (const [claim, finding] of findings) {
    const pieces = piecesOf.get(claim);
    const goThere = () => {
      choose(claim);
      finding.firstChild.focus({ preventScroll: true });
      finding.scrollIntoView({ block: "nearest" });
    };
    // Selecting words to copy them ends in a click too.
    for (const piece of pieces) piece.onclick = () => void (getSelection().isCollapsed && goThere());
    if (pieces.length) actAsButton(pieces[0], goThere);
    finding.onkeydown = (event) => void (event.key === "Escape" && pieces[0]?.focus());
    finding.firstChild.onclick = (event) => {
      event.preventDefault();
      choose(finding.open ? null : claim);
    };
  }
  choose(likeliest(claims.filter((claim) => claim.spans.length)));
  return element("div", { className: "findings" }, findings.values());
}

function actAsButton(node, press) {
  Object.assign(node, { tabIndex: 0, role: "button" });
  node.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    press();
  };
}

function riskOf(view) {
  const risk = badge("score", `${percent(view.score)} risk of hallucination`);
  risk.style.setProperty("--prob", view.score);
  return Object.assign(risk, { title: "The score: the probability that anything in the answer is wrong" });
}

function cardOf(view, name) {
  const heading = element("div", { className: "heading" }, [element("h2", { dir: "auto" }, [name])]);
  if (view.error) {
    const error = element("p", { className: "error" }, [`Not checked: ${view.error}`]);
    return element("article", { className: "card failed" }, [heading, error]);
  }
  const slice = slicerOf(view.answer);
  const spans = spansOf(view);
  const claims = claimsOf(view, spans);
  const { answer, pieces } = answerOf(view, spans, claims, slice);
  const count = spans.length ? counted(spans.length, "span") : "nothing marked";
  heading.append(badge("support", supportOf(claims) || count), riskOf(view));
  return element("article", { className: "card" }, [
    heading,
    view.question && prose("p", "question", view.question),
    view.answer ? answer : element("p", { className: "empty" }, ["The answer is empty."]),
    findingsOf(view, claims, pieces, slice),
    view.passages.length && passagesOf(view),
    ...view.warnings.map((warning) => element("p", { className: "warning" }, [warning])),
  ]);
}
