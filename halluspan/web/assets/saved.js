// The saved file: its rows are in the document, and are drawn a page at a time to keep the filters quick.

const PAGE = 25;
const views = byId("rows").textContent.split("\n").filter(Boolean).map((row) => JSON.parse(row));
const checked = views.filter((view) => !view.error);
// A failure must not pass for a clean answer, so it comes first.
const worstFirst = views.toSorted((one, other) => (other.score ?? 2) - (one.score ?? 2));
const cards = byId("results").children;
let listed = [];
let current = 0;

const hasSpan = (type) => (view) => view.marks?.some((span) => span.type === type);
const FILTERS = {
  verdict: {
    marked: (view) => view.marks?.length,
    contradicted: hasSpan("contradicted"),
    unsupported: hasSpan("unsupported"),
    clean: (view) => view.grounded && !view.marks.length,
    ungrounded: (view) => view.grounded === false,
  },
  errors: { failed: (view) => view.error, checked: (view) => !view.error, warned: (view) => view.warnings?.length },
  label: {
    none: (view) => !view.error && !labels.has(view.key),
    right: (view) => labels.get(view.key) === "right",
    wrong: (view) => labels.get(view.key) === "wrong",
  },
};

const folded = (text) => text.normalize("NFKC").toLowerCase();
const searched = (view) => (view.searched ??= folded([view.id, view.question, view.answer, view.error].join("\n")));

function summarise() {
  for (const view of checked) view.marks = spansOf(view);
  const claims = checked.flatMap((view) => claimsOf(view, view.marks));
  byId("total").textContent = [counted(views.length, "row"), supportOf(claims)].filter(Boolean).join(", ");
  for (const tile of document.querySelectorAll("[data-filter]")) {
    tile.firstElementChild.textContent = views.filter(FILTERS[tile.dataset.filter][tile.value]).length.toLocaleString("en");
  }
  showThreshold(views);
}

function showLabels() {
  const count = (label) => checked.filter(FILTERS.label[label]).length;
  const [right, wrong] = [count("right"), count("wrong")];
  byId("labelled").textContent = `Labelled: ${right} right, ${wrong} wrong`;
  byId("export").disabled = !right && !wrong;
  for (const [at, card] of Array.from(cards).entries()) {
    for (const choice of card.querySelectorAll(".labels button")) {
      choice.ariaPressed = labels.get(listed[at].key) === choice.value;
    }
  }
}

function label(at, value) {
  setLabel(listed[at], value);
  showLabels();
}

function reviewCardOf(view, at) {
  const card = Object.assign(cardOf(view, view.id), { tabIndex: -1 });
  card.addEventListener("focusin", () => makeCurrent(at));
  if (view.error) return card;
  const choices = ["right", "wrong"].map((value) => {
    const toggle = () => label(at, labels.get(view.key) === value ? null : value);
    return Object.assign(button(value, toggle), { value });
  });
  card.append(element("div", { className: "labels" }, [element("small", {}, ["This answer is"]), ...choices]));
  return card;
}

function showMore(count = PAGE) {
  const first = cards.length;
  byId("results").append(...listed.slice(first, first + count).map((view, at) => reviewCardOf(view, first + at)));
  byId("more").hidden = listed.length === cards.length;
  byId("more").textContent = `Show more (${listed.length - cards.length} left)`;
  showLabels();
}

function draw(count = PAGE) {
  const tests = Object.entries(FILTERS).map(([name, choices]) => choices[byId(name).value]).filter(Boolean);
  const wanted = folded(byId("search").value.trim());
  if (wanted) tests.push((view) => searched(view).includes(wanted));
  listed = (byId("order").value === "worst" ? worstFirst : views).filter((view) => tests.every((test) => test(view)));
  byId("status").textContent = `${listed.length.toLocaleString("en")} of ${counted(views.length, "row")} listed.`;
  byId("results").replaceChildren();
  showMore(count);
  makeCurrent(0);
}

function makeCurrent(at) {
  cards[current]?.classList.remove("current");
  cards[(current = at)]?.classList.add("current");
}

function goTo(at) {
  if (!listed[at]) return;
  if (at === cards.length) showMore();
  cards[at].focus({ preventScroll: true });
  cards[at].scrollIntoView();
}

// A label goes to the current card only if that can be seen; otherwise the key brings it into view.
function labelCurrent(value) {
  if (!listed[current]) return;
  const { top, bottom } = cards[current].getBoundingClientRect();
  if (bottom < 0 || top > innerHeight) return goTo(current);
  if (!listed[current].error) label(current, value);
  if (value) goTo(current + 1);
}

const KEYS = {
  j: () => goTo(current + 1),
  k: () => goTo(current - 1),
  r: () => labelCurrent("right"),
  w: () => labelCurrent("wrong"),
  u: () => labelCurrent(null),
};

onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.id === "search") return void (event.key === "Enter" && goTo(0));
  // On a keyboard of another script, the key's place stands for its letter.
  const letter = (/^[a-z]$/i.test(event.key) ? event.key : event.code.replace("Key", "")).toLowerCase();
  if (!KEYS[letter]) return;
  event.preventDefault();
  // In a filter the letter may have been meant for an option, so it labels nothing.
  if (event.target.matches("select")) goTo(current);
  else if (!event.repeat || "jk".includes(letter)) KEYS[letter]();
};

for (const tile of document.querySelectorAll("[data-filter]")) {
  tile.onclick = () => {
    for (const name of [...Object.keys(FILTERS), "search"]) byId(name).value = "";
    byId(tile.dataset.filter).value = tile.value;
    draw();
  };
}

byId("filters").oninput = () => draw();
byId("more").onclick = () => goTo(cards.length);
byId("export").onclick = () => exportLabels(views);
// Another tab may have the same file open.
onstorage = () => {
  loadLabels();
  showLabels();
};
onThreshold(() => {
  summarise();
  draw(Math.max(cards.length, PAGE));
});
loadLabels();
summarise();
draw();
