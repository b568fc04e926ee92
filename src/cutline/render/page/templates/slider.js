// Every text and every place was worked out in Python. This only finds the stop to show.
// The stops run from the highest threshold to the lowest.
for (const slider of document.querySelectorAll(".slider")) {
  const data = JSON.parse(slider.querySelector("script").textContent);
  const texts = Object.fromEntries(Object.entries(data.texts).map(([x, y]) => [x, unpack(y)]));
  const places = data.places.map(unpack);
  const [tp, fp, highest, above] = ["tp", "fp", "highest", "above"].map(
    (name) => data[name] && unpack(data[name]).map(Number),
  );
  const last = tp.length - 1;
  const range = slider.querySelector("input");
  const reset = slider.querySelector("button");
  const own = (selector) =>
    document.querySelectorAll(`[data-slider="${slider.dataset.slider}"] ${selector}`);
  const boxes = own("[data-seek]");

  const show = ({ stop, threshold = texts.threshold[stop], remark = "" }, typedIn) => {
    range.value = last - stop;
    for (const field of own("[data-field]")) {
      const name = field.dataset.field;
      field.textContent = name === "threshold" ? threshold : texts[name][stop];
    }
    for (const marker of own("[data-marker]")) {
      const place = places[marker.dataset.marker][stop];
      marker.setAttribute("visibility", place ? "visible" : "hidden");
      if (place) marker.setAttribute("transform", `translate(${place})`);
    }
    for (const box of boxes) if (box !== typedIn) box.value = "";
    own("output")[0].textContent = remark;
    range.setAttribute("aria-valuetext", threshold);
    reset.disabled = range.value === range.defaultValue && !typedIn;
  };

  const atThreshold = (threshold) => {
    const stop = highest.findLastIndex((end) => threshold <= end);
    if (!above || threshold > above[stop] || threshold === highest[stop]) {
      return { stop, threshold: String(threshold) };
    }
    const nearest = highest[stop] - threshold <= threshold - highest[stop + 1] ? stop : stop + 1;
    const remark = `This page does not hold ${threshold}, so this is the nearest that it does.`;
    return { stop: nearest, remark };
  };

  const atTarget = (metric, target) => {
    if (!(target > 0 && target <= 1)) return { remark: "Type a target such as 0.9 or 90%." };
    const meets = (hits, stop) =>
      hits / (metric === "recall" ? tp[last] : hits + fp[stop]) >= target - 1e-12;
    const stop = metric === "recall" ? tp.findIndex(meets) : tp.findLastIndex(meets);
    const goal = `a ${metric} of ${target} or more`;
    if (stop < 0) return { remark: `No threshold gives ${goal}.` };
    const best = `The ${metric === "recall" ? "highest" : "lowest"} threshold with ${goal}`;
    const exact = !above || Number(target.toFixed(2)) === target;
    const among = exact ? "" : ", of those that this page holds";
    return { stop, remark: `${best} on these rows${among}. New rows may fall short.` };
  };

  const seek = (box) => {
    const kind = box.dataset.seek;
    // A decimal comma, unless it could be parting thousands.
    const text = box.value.trim().replace(/^(-?0?),|(?<=^-?\d+),(?!\d{3}$)/, "$1.");
    const number = Number(text.replace(/\s*%$/, "e-2"));
    if (!text) return {};
    if (!Number.isFinite(number)) return { remark: "Type a number, such as 0.9." };
    return kind === "threshold" ? atThreshold(number) : atTarget(kind, number);
  };

  for (const box of boxes) {
    box.addEventListener("change", () => show({ stop: last - range.value, ...seek(box) }, box));
  }
  range.addEventListener("input", () => show({ stop: last - range.value }));
  reset.addEventListener("click", () => {
    range.focus();
    show({ stop: last - range.defaultValue });
  });
  show({ stop: last - range.value });
}
