
// The served page: a form whose answer goes to the server.

const FIELDS = ["question", "answer", "evidence"];
const form = byId("form");
let shown = null;
let newestRequest = 0;

function draw() {
  showThreshold(shown ? [shown] : []);
  if (!shown) return;
  byId("results").replaceChildren(cardOf(shown, "Result"));
  byId("status").textContent = shown.error
    ? `Not checked: ${shown.error}`
    : `${counted(spansOf(shown).length, "span")} marked.`;
}

async function fetchView() {
  const headers = { "Content-Type": "application/json" };
  if (byId("key")) headers.Authorization = `Bearer ${byId("key").value.trim()}`;
  const body = JSON.stringify(Object.fromEntries(FIELDS.map((name) => [name, byId(name).value])));
  try {
    return await (await fetch("_view", { method: "POST", headers, body })).json();
  } catch {
    return { error: "the server did not answer" };
  }
}

form.onsubmit = async (event) => {
  event.preventDefault();
  const request = ++newestRequest;
  byId("status").textContent = "Checking…";
  byId("results").ariaBusy = true;
  const view = await fetchView();
  if (request !== newestRequest) return;
  shown = view;
  draw();
  byId("results").ariaBusy = false;
};

form.onkeydown = (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  form.requestSubmit();
};

for (const button of form.querySelectorAll("[data-record]")) {
  button.onclick = () => {
    const record = JSON.parse(button.dataset.record);
    for (const name of FIELDS) byId(name).value = record[name];
    form.requestSubmit();
  };
}

onThreshold(draw);
draw();
