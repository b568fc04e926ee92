// The cell of a confusion matrix that is under the pointer, in words.
for (const grid of document.querySelectorAll("[data-cells]")) {
  const { labels, counts } = JSON.parse(grid.dataset.cells);
  const cells = unpack(counts).map(Number);
  const size = labels.length;
  const tip = grid.closest("figure").querySelector(".tip");
  const along = (share) => Math.min(Math.max(Math.floor(share * size), 0), size - 1);

  const point = ({ clientX: x, clientY: y }) => {
    const box = grid.getBoundingClientRect();
    const [row, column] = [(y - box.top) / box.height, (x - box.left) / box.width].map(along);
    const actual = cells.slice(row * size, (row + 1) * size);
    const [count, total] = [actual[column], actual.reduce((sum, each) => sum + each)];
    tip.textContent =
      `Actual ${labels[row]}, predicted ${labels[column]}: ` +
      `${count.toLocaleString("en")} of ${total.toLocaleString("en")}`;
    tip.hidden = false;
    const room = document.documentElement.clientWidth - tip.offsetWidth;
    tip.style.translate = `${Math.max(Math.min(x + 12, room), 0)}px ${y - tip.offsetHeight - 12}px`;
  };

  grid.addEventListener("pointermove", point);
  grid.addEventListener("pointerdown", point);
  grid.addEventListener("pointerleave", (event) => (tip.hidden = event.pointerType !== "touch"));
  addEventListener("scroll", () => (tip.hidden = true), { capture: true });
}
