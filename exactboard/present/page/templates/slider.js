"use strict";
(() => {
  const byId = (id) => document.getElementById(id);
  const frames = JSON.parse(byId("frames").textContent);
  const slider = byId("step");
  const spots = document.querySelectorAll("#watch .spot");
  const chances = document.querySelectorAll("#watch .chance");
  let pointed = null;
  let timer = null;

  function show() {
    const step = slider.valueAsNumber;
    const label = (index) => frames.labels[frames.chances[step][index]];
    byId("count").textContent = Number((step * frames.interval).toPrecision(9));
    spots.forEach((spot, index) => {
      spot.style.setProperty("--shade", frames.shades[step][index] / 100);
      spot.style.setProperty("--share", label(index).replace(/[<>]/, "") || "0%");
    });
    chances.forEach((chance, index) => (chance.textContent = label(index)));
    if (pointed !== null && byId("pointed")) {
      byId("pointed").textContent = `Square ${frames.squares[pointed]}: ${label(pointed) || "0%"}.`;
    }
  }

  function pause() {
    clearInterval(timer);
    timer = null;
    byId("play").textContent = "Play";
  }

  function advance() {
    slider.stepUp();
    show();
    if (slider.value === slider.max) pause();
  }

  function play() {
    if (slider.value === slider.max) slider.value = 0;
    show();
    byId("play").textContent = "Pause";
    timer = setInterval(advance, Math.min(500, Math.max(80, 25000 / slider.max)));
  }

  slider.addEventListener("input", () => {
    pause();
    show();
  });
  byId("play").addEventListener("click", () => (timer === null ? play() : pause()));
  spots.forEach((spot, index) =>
    spot.addEventListener("pointerenter", () => {
      pointed = index;
      show();
    }),
  );
  show();
})();
