// The served page's form: its passages, and the text that it keeps for as long as the tab lives.

const form = byId("form");
const passageBoxes = () => Array.from(byId("passages").querySelectorAll("textarea"));
// What the user typed before choosing an example, oldest first, and whether the form holds their own text.
let setAside = [];
let isTyped = false;

function readForm() {
  const evidence = passageBoxes().map((box) => box.value);
  return { question: byId("question").value, answer: byId("answer").value, evidence };
}

function fillForm({ question, answer, evidence }) {
  byId("question").value = question;
  byId("answer").value = answer;
  byId("passages").replaceChildren();
  for (const text of evidence.length ? evidence : [""]) addPassage(text);
  fitBoxes();
}

function addPassage(text) {
  const passage = byId("passages").appendChild(byId("passage").content.firstElementChild.cloneNode(true));
  const name = `Passage ${byId("passages").children.length}`;
  passage.querySelector("small").textContent = name;
  Object.assign(passage.querySelector("textarea"), { value: text, ariaLabel: name });
  Object.assign(passage.querySelector("button"), { ariaLabel: `Remove ${name}`, onclick: () => removePassage(passage) });
}

function removePassage(passage) {
  passage.remove();
  fillForm(readForm());
  byId("add").focus();
  form.dispatchEvent(new Event("input"));
}

function fitBoxes() {
  const scrolled = scrollY;
  for (const box of form.querySelectorAll("textarea")) {
    box.dir = directionOf(box.value) ?? "auto";
    box.style.height = "auto";
    box.style.height = `${box.scrollHeight + box.offsetHeight - box.clientHeight}px`;
  }
  scrollTo(scrollX, scrolled);
}

function keepForm() {
  byId("restore").hidden = !setAside.length;
  try {
    sessionStorage.setItem("halluspan.form", JSON.stringify({ record: readForm(), setAside, isTyped }));
    onbeforeunload = null;
  } catch {
    // Storage is full or forbidden, so the browser asks before the text is lost.
    onbeforeunload = (event) => event.preventDefault();
  }
}

function keptForm() {
  try {
    return JSON.parse(sessionStorage.getItem("halluspan.form"));
  } catch {
    return null;
  }
}

const holdsOwnText = () => isTyped && Object.values(readForm()).flat().some((text) => text.trim());

function fillWithExample(record) {
  if (holdsOwnText()) setAside.push(readForm());
  isTyped = false;
  fillForm(record);
  keepForm();
}

byId("restore").onclick = () => {
  const record = setAside.pop();
  if (holdsOwnText()) setAside.unshift(readForm());
  fillForm(record);
  byId("answer").focus();
  form.dispatchEvent(new Event("input"));
};

byId("add").onclick = () => {
  addPassage("");
  passageBoxes().at(-1).focus();
};

form.addEventListener("input", (event) => {
  if (event.target.matches("input")) return;
  isTyped = true;
  fitBoxes();
  keepForm();
});
addEventListener("resize", fitBoxes);

const kept = keptForm();
if (kept) ({ setAside, isTyped } = kept);
fillForm(kept?.record ?? readForm());
byId("restore").hidden = !setAside.length;
