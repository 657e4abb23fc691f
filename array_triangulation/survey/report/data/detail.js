// The chosen event: its facts, its spectrogram and its sound.
"use strict";

function factsOf(event, clock) {
  const parts = (...texts) => texts.filter(Boolean).join("; ");
  const kilo = hertz => fixed(hertz / 1000, 1);
  return {
    When: parts(
      clock.moment(event.clock_s, {year: true, tenths: true}),
      `${fixed(event.length_s, 1)} s long`,
      event.high_hz && `${kilo(event.low_hz)} to ${kilo(event.high_hz)} kHz`,
    ),
    Where: parts(
      `x ${fixed(event.x_m, 2)} m, y ${fixed(event.y_m, 2)} m`,
      `σ ${fixed(event.sigma_m, 2)} m`,
      `z about ${fixed(event.z_m, 0)} m`,
    ),
    "Lat, lon": event.latitude !== null && `${fixed(event.latitude, 6)}, ${fixed(event.longitude, 6)}`,
    What: parts(
      `${event.label}, score ${fixed(event.score, 2)}`,
      event.species !== null && `confidence ${fixed(event.confidence, 2)}`,
      event.song_post && `song post ${event.song_post}`,
      event.territory && `territory ${event.territory}`,
    ),
    "Heard by": event.arrays.replaceAll(";", ",") + (event.evidence === "sound" ? "" : `; by ${event.evidence} alone`),
    File: event.file && `${event.file}, ${fixed(event.file_offset_s, 1)} s in`,
  };
}

function showDetail(model) {
  const player = byId("player");
  let shown;

  function drawTicks() {
    if (!shown) return;
    drawAxis(byId("hertz"), [0, shown.top_hz / 1000], 22, value => `${shortest(value)} kHz`);
    drawAxis(byId("seconds"), [0, shown.duration_s], 55, value => `${shortest(value)} s`);
  }

  function showClip(clip, play) {
    byId("clip").hidden = !clip;
    if (clip !== shown) {
      player.pause();
      if (clip) [byId("picture").src, player.src] = [clip.picture, clip.audio];
      shown = clip;
      drawTicks();
    }
    if (clip && play) {
      player.currentTime = 0;
      player.play().catch(() => {}); // Choosing another event interrupts it.
    }
  }

  model.on("choose", play => {
    const event = model.chosen;
    const clip = event?.clip;
    const facts = Object.entries(event ? factsOf(event, model.clock) : {}).filter(([, text]) => text);
    const none = model.events.length ? "No event passes the filters" : "No sound was placed";
    byId("heading").textContent = event ? `Event ${event.event}: ${event.species ?? event.label}` : none;
    byId("facts").replaceChildren(...facts.flatMap(([name, text]) => [element("dt", {}, name), element("dd", {}, text)]));
    byId("no-clip").hidden = !event || Boolean(clip);
    showClip(clip, play);
    enable("previous", model.place > 0);
    enable("next", model.place < model.listed.length - 1);
  });
  byId("previous").onclick = () => model.step(-1);
  byId("next").onclick = () => model.step(1);
  addEventListener("resize", drawTicks);
  addEventListener("keydown", event => {
    const rows = {n: 1, p: -1}[event.key.toLowerCase()];
    const taken = event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select");
    if (rows && !taken) model.step(rows);
  });
}
