// In a task's frame: Math.random gives the same numbers whenever one assignment is drawn.
// A template that shuffles would otherwise put a draft, or a reviewed answer, beside the wrong items.
"use strict";

(() => {
  // The generator is SFC32.
  let [a, b, c, counter] = document.currentScript.dataset.seed.match(/.{8}/g).map((word) => parseInt(word, 16));
  function next() {
    const result = (a + b + counter++) >>> 0;
    [a, b, c] = [b ^ (b >>> 9), (c + (c << 3)) | 0, (((c << 21) | (c >>> 11)) + result) | 0];
    return result;
  }
  Math.random = () => (next() + (next() >>> 11) / 2 ** 21) / 2 ** 32;
})();
