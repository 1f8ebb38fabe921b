// The entry of the served page: the console, or the public room.

import { get, signIn } from "./api.js";
import { add, fill, h } from "./dom.js";
import { frame } from "./parts/frame.js";
import { markSection, navigation } from "./parts/navigation.js";
import { forgetRepositories } from "./parts/repositories.js";
import { lostModelNotice, refreshSpeaker, speakerButton } from "./parts/speaker.js";
import { empty, failure } from "./parts/states.js";
import { tour, tourOnce } from "./parts/tour.js";
import { banner } from "./parts/widgets.js";
import { here } from "./route.js";
import { casesView, caseView } from "./views/cases.js";
import { graveyardView } from "./views/graveyard.js";
import { graveView } from "./views/live-grave.js";
import { summonView } from "./views/summon.js";
import { whyView } from "./views/why.js";

/** @typedef {{[view: string]: [section: string, draw: (visit: Visit) => import("./dom.js").Child]}} Views */

/** @type {Views} */
const CONSOLE = {
  "": ["graveyard", graveyardView],
  graveyard: ["graveyard", graveyardView],
  grave: ["graveyard", graveView],
  why: ["why", whyView],
  cases: ["cases", casesView],
  case: ["cases", caseView],
};
/** @type {Views} */
const ROOM = { "": ["", summonView], grave: ["", graveView] };

const bar = h("div.bar");
const main = frame("#/", bar, lostModelNotice());
start();

async function start() {
  try {
    await signIn();
    open(await get("session", { model: "false" }));
  } catch (cause) {
    fill(main, banner("git seance", "The gate is locked"), failure(cause, start));
  }
}

/** @param {Session} session */
function open(session) {
  const views = session.room ? ROOM : CONSOLE;
  fill(bar, session.room ? h("nav") : navigation(), speakerButton());
  refreshSpeaker();
  addEventListener("focus", refreshSpeaker);
  addEventListener("focus", forgetRepositories);
  let visit = new AbortController();
  const show = () => {
    visit.abort();
    visit = new AbortController();
    document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
    const { view, place } = here();
    const [section, draw] = Object.hasOwn(views, view) ? views[view] : ["", notFoundView];
    markSection(section, place.repo, session.folders ?? []);
    document.title = "git seance";
    document.body.dataset.view = view || section || "summon";
    fill(main, draw({ place, session, signal: visit.signal }));
  };
  addEventListener("hashchange", () => {
    show();
    scrollTo(0, 0);
    main.focus({ preventScroll: true });
  });
  show();
  if (session.room) return;
  add(bar, h("button.link", { onclick: tour }, "Tour"));
  tourOnce();
}

function notFoundView() {
  return empty("Nothing is buried here", h("p", h("a", { href: "#/" }, "Back to the gate")));
}
