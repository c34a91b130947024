// Draws an answer from the tree of rendering.py: claims hold marks, and marks hold shaded words.

function shaded(prob, title) {
  const node = element("span", { className: "word", title });
  node.style.setProperty("--prob", prob);
  return node;
}

// For each character, the item that holds it.
function owners(items, length) {
  const found = new Array(length);
  for (const item of items) found.fill(item, item.start, item.end);
  return found;
}

// A link or an image is only named: nothing in an answer can be followed or loaded.
function shellOf({ tag, address, start, align }) {
  if (address !== undefined) return element("span", { className: tag, title: address });
  const node = element(tag, start === undefined ? {} : { start });
  if (align) node.style.textAlign = align;
  return node;
}

// Markup may cut a claim into pieces; `pieces` gives those of each.
function answerOf(view, spans, claims, slice) {
  const pieces = new Map(claims.map((claim) => [claim, []]));
  function pieceOf(claim) {
    const piece = element("span", { className: "claim" });
    pieces.get(claim).push(piece);
    return piece;
  }
  const layers = [
    [claims, pieceOf],
    [spans, (span) => element("mark", { className: span.type ?? "" })],
    [wordsOf(view), (word) => shaded(word.prob, `${percent(word.prob)} likely wrong`)],
  ].map(([items, wrapperOf]) => ({ ownerAt: owners(items, view.answer.length), wrapperOf }));

  function drawRange(parent, [start, end, shown], depth) {
    if (depth === layers.length) return parent.append(shown ?? slice(start, end));
    const { ownerAt, wrapperOf } = layers[depth];
    while (start < end) {
      const owner = shown === undefined ? ownerAt[start] : ownerAt.slice(start, end).find(Boolean);
      let stop = shown === undefined ? start + 1 : end;
      while (stop < end && ownerAt[stop] === owner) stop++;
      drawRange(owner ? parent.appendChild(wrapperOf(owner)) : parent, [start, stop, shown], depth + 1);
      start = stop;
    }
  }

  function drawNodes(parent, nodes) {
    for (const node of nodes) {
      if (typeof node === "string") parent.append(node);
      else if (Array.isArray(node)) drawRange(parent, node, 0);
      else drawNodes(parent.appendChild(shellOf(node)), node.children);
    }
  }

  const answer = element("div", { className: "rendered" });
  drawNodes(answer, view.rendered);
  setDirections(answer);
  return { answer, pieces };
}

// Inside a list or table, a block of only names and numbers follows those around it.
function setDirections(answer) {
  for (const block of answer.querySelectorAll("p, h1, h2, h3, h4, h5, h6, ul, ol, li, blockquote, table, th, td")) {
    const parts = Array.from(block.querySelectorAll("p, th, td"), (part) => part.textContent);
    const direction = directionOf(parts.join(" ") || block.textContent);
    if (direction) block.dir = direction;
  }
}
