// What is wrong with the look of an inspector, as a list of sentences.
(root) => {
  const flaws = [];
  const all = (selector, under = root) => [...under.querySelectorAll(selector)];
  const box = (element) => element.getBoundingClientRect();
  const meet = (a, b, slack) =>
    a.left < b.right - slack && b.left < a.right - slack &&
    a.top < b.bottom - slack && b.top < a.bottom - slack;

  const labels = all(".gm-canvas text").map((text) => [text.textContent, box(text)]);
  labels.forEach(([text, one], k) => {
    for (const [other] of labels.slice(k + 1).filter(([, two]) => meet(one, two, 1)))
      flaws.push(`"${text}" overlaps "${other}"`);
  });

  for (const card of all(".gm-card")) {
    const right = box(card.querySelector(".gm-card-box")).right;
    for (const text of all("text", card).filter((one) => box(one).right > right))
      flaws.push(`"${text.textContent}" leaves its card`);
  }

  const solids = all(".gm-card-box, .gm-collapsed rect, .gm-frame:not(.gm-collapsed) text").map(
    (solid) => [solid.parentNode.textContent.slice(0, 20), box(solid)],
  );
  for (const edge of all(".gm-edge-line")) {
    const [length, toScreen] = [edge.getTotalLength(), edge.getScreenCTM()];
    for (let at = 0; at < length; at += 8) {
      const { x, y } = edge.getPointAtLength(at).matrixTransform(toScreen);
      const point = { left: x, right: x, top: y, bottom: y };
      const hit = solids.find(([, solid]) => meet(point, solid, 1.5));
      if (hit) flaws.push(`an edge crosses "${hit[0]}"`);
    }
  }

  for (const one of [root, ...all(".gm-bar, .gm-line, .gm-facts, .gm-matrix, .gm-button")])
    if (one.scrollWidth > one.clientWidth + 1) flaws.push(`"${one.textContent}" is clipped`);
  return [...new Set(flaws)].map((flaw) => flaw.slice(-120));
}
