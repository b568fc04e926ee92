// A click on a heading sorts by it, a second reverses that, and a third restores the order.
const words = new Intl.Collator("en", { numeric: true });
const figure = (text) => parseFloat(text.replace(/[,<≈]/g, ""));

for (const block of document.querySelectorAll(".sortable")) {
  const body = block.querySelector("tbody");
  const rows = [...body.rows];
  const headings = [...block.querySelectorAll("thead th")];
  const expanded = block.querySelector(".expand input");

  const sort = (heading, way) => {
    for (const other of headings) other.removeAttribute("aria-sort");
    if (!way) return body.replaceChildren(...rows);
    heading.setAttribute("aria-sort", way > 0 ? "ascending" : "descending");
    // The first few rows in another order would pass for the first few of all.
    if (expanded) expanded.checked = true;
    const text = (row) => row.cells[heading.cellIndex].textContent;
    const byFigure = (a, b) => isNaN(a) - isNaN(b) || way * (a - b) || 0;
    const order = heading.matches(".r")
      ? (a, b) => byFigure(figure(text(a)), figure(text(b)))
      : (a, b) => way * words.compare(text(a), text(b));
    body.replaceChildren(...[...rows].sort(order));
  };

  for (const heading of headings.filter((each) => each.textContent)) {
    const button = Object.assign(document.createElement("button"), { type: "button" });
    button.append(...heading.childNodes);
    heading.append(button);
    const next = { null: 1, ascending: -1, descending: 0 };
    button.addEventListener("click", () => sort(heading, next[heading.getAttribute("aria-sort")]));
  }
  expanded?.addEventListener("change", () => sort());
}
