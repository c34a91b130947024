// Draws passages, and sources as excerpts of them.

const CONTEXT = 160;

function passageName(passage) {
  if (!passage.places) return "The question";
  return `Passage ${passage.places[0] + 1}${passage.id === undefined ? "" : ` (${passage.id})`}`;
}

function figureOf(passage, caption) {
  const quote = prose("blockquote", "evidence", passage.text);
  if (passage.json) Object.assign(quote, { className: "evidence json", dir: "ltr" });
  return element("figure", {}, [element("figcaption", {}, [element("bdi", {}, [caption])]), quote]);
}

// What lies around a source, cut at a line of JSON or a word of prose.
function contextOf(passage, before, after) {
  const [head, tail] = passage.json ? [/^.*\n/, /\n.*$/] : [/^\S{0,30}\s/, /\s\S{0,30}$/];
  const [left, right] = [Array.from(before), Array.from(after)];
  const gap = passage.json ? "\n" : " ";
  return [
    left.length > CONTEXT ? `…${gap}${left.slice(-CONTEXT).join("").replace(head, "")}` : before,
    right.length > CONTEXT ? `${right.slice(0, CONTEXT).join("").replace(tail, "")}${gap}…` : after,
  ];
}

function excerptOf(view, source) {
  const passage = view.passages.find(({ places }) => places[0] === source.passage) ?? { text: view.question };
  const address = source.path ? source.path.join(" › ") : `characters ${source.start} to ${source.end}`;
  const figure = figureOf(passage, [passageName(passage), address].filter(Boolean).join(", "));
  const slice = slicerOf(passage.text);
  const lit = element("span", { className: "source" }, [slice(source.start, source.end)]);
  const show = ([before, after]) => figure.lastChild.replaceChildren(before, lit, after);
  const whole = [slice(0, source.start), slice(source.end)];
  const near = contextOf(passage, ...whole);
  show(near);
  if (near.some((text, side) => text !== whole[side])) {
    const toggle = button("Whole passage", () => {
      toggle.ariaPressed = toggle.ariaPressed !== "true";
      show(toggle.ariaPressed === "true" ? whole : near);
    });
    figure.firstChild.append(Object.assign(toggle, { ariaPressed: false }));
  }
  return figure;
}

function passagesOf(view) {
  const figures = () => view.passages.map((passage) => figureOf(passage, passageName(passage)));
  return disclosure("passages", [`All the evidence: ${counted(view.passages.length, "passage")}`], figures);
}
