// Builds elements. Users' text only ever enters the page as text nodes.

const byId = (id) => document.getElementById(id);
const percent = (prob) => `${Math.round(prob * 100)}%`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function element(tag, properties = {}, children = []) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children) if (child) node.append(child);
  return node;
}

const button = (text, onclick) => element("button", { type: "button", onclick }, [text]);

// Offsets count code points, while a JavaScript string counts UTF-16 units.
function slicerOf(text) {
  const characters = Array.from(text);
  return (start, end) => characters.slice(start, end).join("");
}

// By most words, names aside: dir="auto" goes by the first letter, and Latin names can outweigh the Arabic.
// Null if there are only names and numbers.
function directionOf(text) {
  let [leftToRight, rightToLeft] = [0, 0];
  for (const word of text.split(/\s+/)) {
    if (/[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/.test(word)) rightToLeft++;
    else if (/^\P{L}*[\p{Ll}\p{Lo}]/u.test(word)) leftToRight++;
  }
  if (leftToRight !== rightToLeft) return rightToLeft > leftToRight ? "rtl" : "ltr";
  return leftToRight ? "auto" : null;
}

const prose = (tag, className, text) => element(tag, { className, dir: directionOf(text) ?? "ltr" }, [text]);

// Its content is only built once it is opened.
function disclosure(className, summary, content) {
  const details = element("details", { className }, [element("summary", {}, summary)]);
  details.fill = () => details.children.length === 1 && details.append(element("div", {}, content()));
  details.ontoggle = details.fill;
  return details;
}
