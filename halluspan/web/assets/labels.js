// A reviewer's labels: kept by the browser, and exported as JSON Lines.

const STORED = "halluspan.label.";
// By a view's key: "right" or "wrong".
const labels = new Map();

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    byId("unkept").hidden = false;
  }
}

function loadLabels() {
  withStorage((storage) => {
    labels.clear();
    for (const [name, label] of Object.entries(storage)) {
      if (name.startsWith(STORED)) labels.set(name.slice(STORED.length), label);
    }
  });
}

function setLabel({ key }, label) {
  if (label) labels.set(key, label);
  else labels.delete(key);
  withStorage((storage) => (label ? storage.setItem(STORED + key, label) : storage.removeItem(STORED + key)));
}

// JSON is joined as text, because JavaScript would round a long integer.
function passageJson({ text, id, json, given }) {
  if (json && !given) return text.replace(/\n */g, "");
  return JSON.stringify(id === undefined ? (given ?? text) : { id, text: given ?? text });
}

// Each passage keeps its place, which the answer's citations count on.
function evidenceJson(view) {
  const placed = [];
  for (const passage of view.passages) for (const place of passage.places) placed[place] = passageJson(passage);
  return `[${Array.from(placed, (passage) => passage ?? '""').join(", ")}]`;
}

function labelledRow(view) {
  const fields = {
    id: view.numbered ? view.id : JSON.stringify(view.id),
    question: JSON.stringify(view.question),
    answer: JSON.stringify(view.answer),
    evidence: evidenceJson(view),
    hallucinated: labels.get(view.key) === "wrong",
  };
  return `{${Object.entries(fields).map(([name, json]) => `"${name}": ${json}`).join(", ")}}\n`;
}

function exportLabels(views) {
  const rows = views.filter((view) => labels.has(view.key)).map(labelledRow);
  const href = URL.createObjectURL(new Blob(rows, { type: "application/jsonl" }));
  element("a", { href, download: "labels.jsonl" }).click();
}
