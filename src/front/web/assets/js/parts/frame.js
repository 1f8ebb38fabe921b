// The frame round every view.

import { ghost } from "../art/ghost.js";
import { gradients, night } from "../art/night.js";
import { h } from "../dom.js";

/**
 * @param {string} home where the name leads
 * @param {...import("../dom.js").Child} bar what stands beside the name
 */
export function frame(home, ...bar) {
  const main = h("main", { tabindex: -1 });
  document.body.append(
    gradients(),
    night(),
    h("button.skip", { onclick: () => main.focus() }, "Skip to the content"),
    h(
      "header.top",
      h("a.brand", { href: home }, ghost(), h("span", "git ", h("b", "séance"))),
      bar,
    ),
    main,
    h("footer.bottom", "Nothing is claimed without evidence that was checked against git."),
  );
  return main;
}
