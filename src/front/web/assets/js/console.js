// The entry of the served page: the console, or the public room.

import { get, post, signIn } from "./api.js";
import { add, fill, h } from "./dom.js";
import { sheet } from "./parts/dialogs.js";
import { frame } from "./parts/frame.js";
import { awaiting, empty, failure, notice } from "./parts/states.js";
import { tour, tourOnce } from "./parts/tour.js";
import { banner, facts } from "./parts/widgets.js";
import { here, link } from "./route.js";
import { casesView, caseView } from "./views/cases.js";
import { grave } from "./views/grave.js";
import { graveyardView } from "./views/graveyard.js";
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
const SECTIONS = { graveyard: "Graveyard", why: "Why", cases: "Time of death" };
const NOT_FOUND = 404;

const bar = h("div.bar");
const main = frame("#/", bar);
start();

async function start() {
  try {
    await signIn();
    open(await get("session", {}));
  } catch (cause) {
    fill(main, banner("git seance", "The gate is locked"), failure(cause, start));
  }
}

/** @param {Session} session */
function open(session) {
  const views = session.room ? ROOM : CONSOLE;
  const sections = session.room ? [] : Object.entries(SECTIONS);
  const links = sections.map(([view, label]) =>
    h("a", { href: link(view), "data-section": view }, label),
  );
  fill(bar, h("nav", { "aria-label": "Views" }, links), modelButton(session));
  let visit = new AbortController();
  const show = () => {
    visit.abort();
    visit = new AbortController();
    document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
    const { view, place } = here();
    const [section, draw] = Object.hasOwn(views, view) ? views[view] : ["", notFoundView];
    links.forEach((it) => it.setAttribute("aria-current", `${it.dataset.section === section}`));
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

/** @param {Session} session */
function modelButton({ speaker, model }) {
  const name = speaker.engine === "model" ? speaker.model : "No model";
  const away = speaker.engine === "model" && !speaker.local;
  const onclick = () =>
    sheet(
      "Who speaks",
      name,
      h(
        "p",
        speaker.engine === "model"
          ? "The model may choose and phrase. What it cites or quotes is checked against git before you see it."
          : "Everything works without one: the built-in engine answers from the same evidence, in plainer words.",
      ),
      model && [
        facts([
          ["Server", model.server],
          [
            "Evidence",
            away
              ? `is sent, redacted, to ${model.evidence_goes_to ?? "another machine"}`
              : "stays on this machine",
          ],
        ]),
        model.problem && notice(model.configured ? "warning" : "note", model.problem),
        model.hints.map((hint) => notice("hint", hint)),
      ],
    );
  return h(
    `button.speaker.${away ? "away" : speaker.engine}`,
    { onclick },
    h("span", name, away && " (remote)"),
  );
}

/** @param {Visit} visit */
function graveView(visit) {
  const { place, session, signal } = visit;
  const { repo = "" } = place;
  const conversation = crypto.getRandomValues(new Uint32Array(4)).join("-");
  /** @type {GhostSource} */
  const source = {
    kind: session.room ? "room" : "console",
    questions: session.suggestions,
    remark:
      session.speaker.engine === "built_in"
        ? "No model is speaking, so the ghost answers plainly from its evidence."
        : "",
    evidence: (id, call) => get("evidence", { repo, id }, call),
    ask: (question, call) => post("ask", { repo, question, conversation }, call),
    autopsy: (call) => post("autopsy", { repo }, call),
    resurrect: (call) => post("resurrect", { repo }, call),
    rest: (call) => post("rest", { repo }, call),
    save: session.room
      ? undefined
      : (markdown, replace, call) => post("obituary", { repo, markdown, replace }, call),
    archive: session.room ? undefined : (out, call) => post("archive", { repo, out }, call),
  };
  const work = (/** @type {Call} */ call) =>
    get("record", { repo }, call).catch((cause) => {
      // A shared link may outlive the room's clone; the gate offers to summon it again.
      if (session.room && cause.status === NOT_FOUND) location.replace(link("", { repo }));
      throw cause;
    });
  return awaiting(signal, "Opening the grave", work, (record) => grave(record, source, signal));
}
