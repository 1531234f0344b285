// Ticking a whole page of workers at once, and offering only the tests that fit a requirement's subject.
"use strict";

document.querySelectorAll("[data-ticks-workers]").forEach((all) => {
  const boxes = [...all.form.querySelectorAll("input[name=worker]")];
  const count = all.form.querySelector("[data-ticked-count]");
  const show = () => {
    const ticked = boxes.filter((box) => box.checked).length;
    all.checked = ticked === boxes.length;
    all.indeterminate = ticked > 0 && !all.checked;
    count.textContent = `${ticked} ticked`;
  };
  all.hidden = false;
  all.addEventListener("change", () => boxes.forEach((box) => (box.checked = all.checked)));
  all.form.addEventListener("change", show);
  show();
});

document.querySelectorAll("form[data-requirement]").forEach((form) => {
  const { about, comparator, numbers } = form.elements;
  const presence = ["Exists", "DoesNotExist"];
  const fit = () => {
    const isLocale = about.value === "locale";
    const isFigure = !isLocale && Number.isNaN(Number(about.value));
    for (const option of comparator.options) {
      option.disabled = isLocale ? option.value.includes("Than") : isFigure && presence.includes(option.value);
    }
    if (comparator.selectedOptions[0].disabled) comparator.value = isLocale ? "In" : "GreaterThanOrEqualTo";
    numbers.disabled = presence.includes(comparator.value);
  };
  about.addEventListener("change", () => {
    if (about.value === "locale") comparator.value = "In";
  });
  form.addEventListener("change", fit);
  fit();
});
