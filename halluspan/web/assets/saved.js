
// The saved file: its rows are in the document, and are drawn a page at a time to keep the slider quick.

const PAGE = 100;
const views = Array.from(document.querySelectorAll("script.row"), (row) => JSON.parse(row.textContent));
let limit = PAGE;

function draw() {
  const flagged = views.filter((view) => view.error || spansOf(view).length);
  const errors = views.filter((view) => view.error).length;
  const listed = byId("only-marked").checked ? flagged : views;
  showThreshold(views);
  byId("status").textContent =
    `${counted(views.length, "row")}: ${flagged.length - errors} with marked spans, ${errors} not checked.`;
  byId("results").replaceChildren(...listed.slice(0, limit).map((view) => cardOf(view, view.id)));
  byId("more").hidden = listed.length <= limit;
  byId("more").textContent = `Show more (${listed.length - limit} left)`;
}

byId("only-marked").onchange = draw;
byId("more").onclick = () => {
  limit += PAGE;
  draw();
  Object.assign(byId("results").children[limit - PAGE], { tabIndex: -1 }).focus();
};
onThreshold(draw);
draw();
