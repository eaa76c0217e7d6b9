// Draws one participant's trials at a time. Labels reach the page only as text.
(() => {
  const { ylabel, levels, steps, circular, styles, series, latents, sessions } =
    JSON.parse(document.getElementById("viewer-data").textContent);
  const viewer = document.getElementById("viewer");
  const [whom, which] = viewer.querySelectorAll("select");
  const svg = viewer.querySelector("svg");
  const LETTER = 6.6; // about the width of one, in pixels
  const PAPER = 680;
  let onPaper = false;
  const short = (value) =>
    value.toLocaleString("en", { maximumSignificantDigits: 4 }).replace("-", "−");
  const marksOf = ([least, most]) => [least, (least + most) / 2, most].map(short);

  function add(tag, attributes, text = "") {
    const element = document.createElementNS(svg.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.textContent = text;
    svg.append(element);
  }

  const line = (d, style) => add("path", { d, fill: "none", stroke: "#1c2229", ...style });

  // A step of no length, with a round cap, is a dot.
  function stroke(d, { color, marker, linestyle, linewidth }, dot) {
    const dashes = linestyle === "--" ? { "stroke-dasharray": "4 4" } : {};
    const width = marker ? dot : 1.5 * linewidth;
    line(d, { stroke: color, "stroke-width": width, "stroke-linecap": "round", ...dashes });
  }

  // Gives the height at which it ends.
  function legend(start, end) {
    let [x, y] = [start, 12];
    for (const { label, kind } of series) {
      const width = 40 + LETTER * label.length;
      if (x > start && x + width > end) [x, y] = [start, y + 18];
      stroke(styles[kind].marker ? `M${x + 12} ${y}h0` : `M${x} ${y}h18`, styles[kind], 6);
      add("text", { x: x + 24, y: y + 4 }, label);
      x += width;
    }
    return y + 20;
  }

  function show() {
    const session = sessions[whom.selectedIndex];
    const latent = which.selectedIndex;
    const places = session.places ?? session.series[0].map((_, row) => row);
    const above = levels.length ? levels : marksOf(session.ranges[0]);
    const below = latent < 0 ? [] : marksOf(session.ranges[latent + 1]);
    const width = onPaper ? PAPER : viewer.clientWidth;
    const left = 32 + LETTER * Math.max(...[...above, ...below].map((mark) => mark.length));
    const right = width - 16;
    const x = (place) => left + ((place + 0.5) / (places.at(-1) + 1)) * (right - left);
    const firsts = new Set(session.blocks);

    // Values come as whole steps from the bottom of their range to its top.
    function frame(top, bottom, marks) {
      for (const row of firsts) {
        line(`M${x(places[row] - 0.5)} ${top}V${bottom}`, { stroke: "#c9ced4" });
      }
      line(`M${left} ${top}V${bottom}H${right}`, { "stroke-width": 0.8, class: "frame" });
      const y = (step) => bottom - (step / steps) * (bottom - top);
      marks.forEach((mark, i) => {
        const height = y((i / Math.max(marks.length - 1, 1)) * steps);
        add("text", { x: left - 6, y: height + 4, "text-anchor": "end" }, mark);
      });
      return y;
    }

    function trace(values, y, style, wraps) {
      const d = values.map((value, row) => {
        if (value === null) return "";
        const last = values[row - 1] ?? null;
        const apart = style.marker || last === null || firsts.has(row) ||
          places[row] - places[row - 1] > 1 || (wraps && Math.abs(value - last) > steps / 2);
        const point = `${x(places[row])} ${y(value)}`;
        return apart ? `M${point}h0` : `L${point}`;
      });
      stroke(d.join(""), style, (right - left) / values.length < 5 ? 3.4 : 6);
    }

    const [who, ...notes] = session.about;
    viewer.querySelector(".caption b").textContent = who;
    viewer.querySelector(".caption span").textContent = ["", ...notes].join(" · ");
    svg.replaceChildren();
    const top = legend(width < 500 ? 0 : left, width);
    let bottom = top + 230;
    const y = frame(top, bottom, above);
    const turn = `translate(12 ${(top + bottom) / 2}) rotate(-90)`;
    add("text", { transform: turn, "text-anchor": "middle" }, ylabel);
    series.forEach(({ kind }, place) => trace(session.series[place], y, styles[kind], circular));
    if (latent >= 0) {
      add("text", { x: left + 6, y: bottom + 21 }, latents[latent]);
      trace(session.latents[latent], frame(bottom + 28, bottom + 104, below), styles.latent);
      bottom += 104;
    }
    let taken = -Infinity;
    for (const [place, trial] of session.ticks) {
      const half = (LETTER * String(trial).length) / 2 + 2;
      if (x(place) - half < taken) continue;
      taken = x(place) + half;
      line(`M${x(place)} ${bottom}v4`, { "stroke-width": 0.8 });
      add("text", { x: x(place), y: bottom + 17, "text-anchor": "middle", class: "tick" }, trial);
    }
    add("text", { x: (left + right) / 2, y: bottom + 35, "text-anchor": "middle" }, session.xlabel);
    svg.setAttribute("viewBox", `0 0 ${width} ${bottom + 40}`);
  }

  // The menus restore nothing themselves. The choice is kept with the page's place in the history.
  function remember() {
    history.replaceState({ whom: whom.value, which: which.value }, "");
  }

  function choose() {
    show();
    remember();
  }

  let list = whom;
  for (const { label, group } of sessions) {
    if (group && group !== list.label) {
      list = whom.appendChild(Object.assign(document.createElement("optgroup"), { label: group }));
    }
    list.append(new Option(label, label));
  }
  for (const name of latents) which.add(new Option(name, name));
  for (const [name, menu] of Object.entries({ whom, which })) {
    const kept = [...menu.options].findIndex(({ value }) => value === history.state?.[name]);
    menu.selectedIndex = Math.max(kept, 0);
    menu.onchange = choose;
  }
  which.parentElement.hidden = latents.length < 2;
  for (const button of viewer.querySelectorAll("button")) {
    button.onclick = () => {
      const next = whom.selectedIndex + Number(button.dataset.step);
      whom.selectedIndex = (next + sessions.length) % sessions.length;
      choose();
    };
  }
  addEventListener("hashchange", remember);
  for (const event of ["pageshow", "resize"]) addEventListener(event, show);
  for (const event of ["beforeprint", "afterprint"]) {
    addEventListener(event, () => {
      onPaper = event === "beforeprint";
      show();
    });
  }
  show();
})();
