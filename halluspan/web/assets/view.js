// Draws results. Users' text only ever enters the page as text nodes.

const byId = (id) => document.getElementById(id);
const percent = (prob) => `${Math.round(prob * 100)}%`;
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function element(tag, properties = {}, children = []) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children) if (child) node.append(child);
  return node;
}

// By most letters: dir="auto" goes by the first, and turns an Arabic answer around if it opens with a Latin name.
function directionOf(text) {
  const letters = text.match(/\p{L}/gu) ?? [];
  const rightToLeft = letters.filter((letter) => /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/.test(letter));
  return 2 * rightToLeft.length > letters.length ? "rtl" : "ltr";
}

const prose = (tag, className, text) => element(tag, { className, dir: directionOf(text) }, [text]);

// Null until the slider moves: each answer then keeps the threshold that the detector used for it.
let chosenThreshold = null;

// Runs of words over the threshold, as the detector makes them.
function spansOf(view) {
  const threshold = chosenThreshold ?? view.threshold;
  const spans = [];
  view.words.forEach(([start, end, prob], at) => {
    if (prob <= threshold) return;
    const open = spans.at(-1);
    if (open?.last === at - 1) Object.assign(open, { end, last: at, prob: Math.max(open.prob, prob) });
    else spans.push({ start, end, prob, first: at, last: at });
  });
  return spans;
}

function evidenceOf(view, span) {
  const checks = view.checks.filter(([start, end]) => start < span.end && span.start < end);
  return [...new Set(checks.map(([, , text]) => text))].join("\n");
}

function shaded(text, prob, title) {
  const node = element("span", { className: "word", title }, [text]);
  node.style.setProperty("--prob", prob);
  return node;
}

function answerOf(view, spans, slice) {
  const answer = element("p", { className: "answer", dir: directionOf(view.answer) });
  const marks = [];
  let parent = answer;
  let position = 0;
  view.words.forEach(([start, end, prob], at) => {
    parent.append(slice(position, start));
    if (spans[marks.length]?.first === at) {
      parent = answer.appendChild(element("mark", { tabIndex: 0, role: "button" }));
      marks.push(parent);
    }
    parent.append(shaded(slice(start, end), prob, `${percent(prob)} likely wrong`));
    if (spans[marks.length - 1]?.last === at) parent = answer;
    position = end;
  });
  answer.append(slice(position));
  return { answer, marks };
}

// Pointing at a mark lights up its evidence. Enter or a click goes there, and Escape comes back.
function link(mark, finding) {
  for (const type of ["focus", "mouseenter"]) mark.addEventListener(type, () => finding.classList.add("lit"));
  for (const type of ["blur", "mouseleave"]) mark.addEventListener(type, () => finding.classList.remove("lit"));
  mark.onclick = () => {
    finding.onkeydown = (event) => void (event.key === "Escape" && mark.focus());
    finding.focus();
  };
  mark.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    mark.click();
  };
}

// Neighbouring spans that were checked against the same evidence share one entry.
function findingsOf(view, spans, marks, slice) {
  const list = element("ul", { className: "findings" });
  let previous = null;
  spans.forEach((span, at) => {
    const evidence = evidenceOf(view, span);
    if (evidence !== previous) {
      const source = evidence
        ? [element("small", {}, ["checked against"]), prose("blockquote", "evidence", evidence)]
        : [element("small", {}, ["no evidence to check against"])];
      list.append(element("li", { tabIndex: -1 }, [element("div", { className: "spans" }), ...source]));
      previous = evidence;
    }
    const parts = [prose("b", "", slice(span.start, span.end)), element("small", {}, [percent(span.prob)])];
    const title = `characters ${span.start} to ${span.end}`;
    list.lastChild.firstChild.append(element("span", { className: "span", title }, parts));
    link(marks[at], list.lastChild);
  });
  return list;
}

const errorOf = (message) => element("p", { className: "error" }, [`Not checked: ${message}`]);

function cardOf(view, name) {
  const heading = element("div", { className: "heading" }, [element("h2", { dir: "auto" }, [name])]);
  if (view.error) return element("article", { className: "card failed" }, [heading, errorOf(view.error)]);
  // Offsets count code points, while a JavaScript string counts UTF-16 units.
  const characters = Array.from(view.answer);
  const slice = (start, end) => characters.slice(start, end).join("");
  const spans = spansOf(view);
  const { answer, marks } = answerOf(view, spans, slice);
  const score = shaded(`score ${percent(view.score)}`, view.score, "The probability of any hallucination");
  score.className = "badge score";
  const count = spans.length ? counted(spans.length, "span") : "nothing marked";
  heading.append(element("span", { className: "badge" }, [count]), score);
  return element("article", { className: "card" }, [
    heading,
    view.question && prose("p", "question", view.question),
    view.answer ? answer : element("p", { className: "empty" }, ["The answer is empty."]),
    spans.length && findingsOf(view, spans, marks, slice),
    ...view.warnings.map((warning) => element("p", { className: "warning" }, [warning])),
  ]);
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
