// The served page: the form's answer goes to the server, and its result is shown.

let shown = null;
let shownBody = null;
let pending = null;

// An empty box at the end changes no result.
function bodyOf({ question, answer, evidence }) {
  return JSON.stringify({ question, answer, evidence: evidence.slice(0, evidence.findLastIndex(Boolean) + 1) });
}

function showState() {
  const isStale = Boolean(shown) && !shown.error && shownBody !== bodyOf(readForm());
  byId("stale").hidden = !isStale || Boolean(pending);
  byId("results").classList.toggle("stale", isStale);
  byId("cancel").hidden = !pending;
}

function draw() {
  showThreshold(shown ? [shown] : []);
  showState();
  if (!shown) return;
  byId("results").replaceChildren(cardOf(shown, "Result"));
  if (pending) return;
  byId("status").textContent = shown.error
    ? `Not checked: ${shown.error}`
    : `${counted(spansOf(shown).length, "span")} marked. Choose any sentence to see its sources.`;
}

// A proxy's refusal is not our JSON, so its status has to speak for it.
function viewFrom(response, text) {
  try {
    const view = JSON.parse(text);
    if (response.ok ? view.rendered : typeof view.error === "string") return view;
  } catch {}
  const causes = {
    413: "the text is too large",
    502: "a proxy could not reach the server",
    503: "the server is not available",
    504: "a proxy gave up waiting for the server",
  };
  const status = `HTTP ${response.status} ${response.statusText}`.trim();
  return { error: `${causes[response.status] ?? "the reply was not a result"} (${status})` };
}

async function fetchView(body, request) {
  const headers = { "Content-Type": "application/json" };
  if (byId("key")) headers.Authorization = `Bearer ${byId("key").value.trim()}`;
  const seconds = byId("limit").valueAsNumber;
  const tooLong = `no reply within the time limit of ${counted(seconds, "second")}; raise it, or send less text`;
  const timer = setTimeout(() => request.abort(tooLong), 1000 * seconds);
  try {
    const response = await fetch("_view", { method: "POST", headers, body, signal: request.signal });
    return viewFrom(response, await response.text());
  } catch {
    return { error: request.signal.reason ?? "the server could not be reached; is halluspan serve still running?" };
  } finally {
    clearTimeout(timer);
  }
}

form.onsubmit = async (event) => {
  event.preventDefault();
  pending?.abort();
  const request = (pending = new AbortController());
  const body = bodyOf(readForm());
  byId("status").textContent = "Checking…";
  byId("results").ariaBusy = true;
  showState();
  const view = await fetchView(body, request);
  if (request !== pending) return;
  [shown, shownBody, pending] = [view, body, null];
  draw();
  byId("results").ariaBusy = false;
  const { top } = byId("results").getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) byId("outcome").scrollIntoView();
};

form.onkeydown = (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  form.requestSubmit();
};

for (const example of form.querySelectorAll("[data-record]")) {
  example.onclick = () => {
    fillWithExample(JSON.parse(example.dataset.record));
    form.requestSubmit();
  };
}

form.addEventListener("input", showState);
byId("cancel").onclick = () => pending.abort("you cancelled the check");
onThreshold(draw);
draw();
