// Every text and every place was worked out in Python. This only looks them up.
for (const slider of document.querySelectorAll(".slider")) {
  const { texts, places } = JSON.parse(slider.querySelector("script").textContent);
  const input = slider.querySelector("input");
  const reset = slider.querySelector("button");
  const own = (selector) =>
    document.querySelectorAll(`[data-slider="${slider.dataset.slider}"] ${selector}`);

  const show = () => {
    const stop = input.valueAsNumber;
    for (const field of own("[data-field]")) {
      field.textContent = texts[field.dataset.field][stop];
    }
    for (const marker of own("[data-marker]")) {
      const place = places[marker.dataset.marker][stop];
      marker.setAttribute("visibility", place ? "visible" : "hidden");
      if (place) marker.setAttribute("transform", `translate(${place})`);
    }
    input.setAttribute("aria-valuetext", texts.threshold[stop]);
    reset.disabled = input.value === input.defaultValue;
  };

  input.addEventListener("input", show);
  reset.addEventListener("click", () => {
    input.value = input.defaultValue;
    input.focus();
    show();
  });
  show();
}
