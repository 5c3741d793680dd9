/** Streamlit calls this with every new scene. It loads Plotly and the player once, and feeds it. */

/**
 * @import { Channel } from "../player/js/channel.js"
 * @import { Player } from "../player/js/player.js"
 * @import { Host } from "../player/js/types.js"
 *
 * @typedef {{player: string, plotly: string}} Assets  Addresses: see served.py.
 * @typedef {{page: string, name: string, memo: string | null, settings: string[], token: string, restored: boolean}} Visit
 * @typedef {{assets: Assets, visit: Visit, link: string | null, keepsFragment: boolean}} Data  And the scene: see component.py.
 *
 * @typedef {object} Component
 * @property {Uint8Array} data  As JSON.
 * @property {HTMLElement & {player?: Player, data?: Data}} parentElement
 * @property {(name: string, value: object) => void} setTriggerValue
 */

/** @type {Promise<[{Player: typeof Player}, unknown]> | undefined} */
let loading;
/** @type {Map<string, Channel>} Each player's channel. Changes in it outlast the player. */
const channels = new Map();
/** @type {WeakMap<Uint8Array, Data>} Streamlit gives the same bytes again when the theme changes. */
const decoded = new WeakMap();
/** @type {Record<string, string>} The latest settings of each page, for a server that has lost them. */
const memos = {};
/** @type {string | undefined} The session on the server that knows of those settings. */
let session;
/**
 * A timer, while the page is run again after a reconnect. No request may go then: Streamlit would
 * drop the unsent half of that run but keep a nested fragment's, which its front end cannot place.
 */
let resuming = 0;
const UNSEEN_RUN_MS = 10_000; // a run may begin and end between two frames
/** The # of the link that was opened, with its lesson or table: see ui/settings/fragments.py. */
const fragment = location.hash.includes("=") ? location.hash : "";
/** @type {string | undefined} The session on the server that has been sent it. */
let sessionWithFragment;

const [pushState, replaceState] = [history.pushState.bind(history), history.replaceState.bind(history)];
const app = () => /** @type {HTMLElement} */ (document.querySelector('[data-testid="stApp"]'));
const connected = () => app().dataset.testConnectionState === "CONNECTED";
const idle = () => connected() && app().dataset.testScriptState === "notRunning";

/**
 * One of our scripts. The launcher's first HTML has already asked for it. A bare server sends a
 * gzipped file with no word on caching, but its address changes with it, so any kept copy will do.
 * @param {string} path
 */
async function load(path) {
  const address = new URL(path, location.href).href;
  if (!path.endsWith(".gz")) return import(address);
  const kept = await fetch(address, { cache: "force-cache" });
  const { body } = kept.ok ? kept : await fetch(address, { cache: "reload" });
  const unpacked = body?.pipeThrough(new DecompressionStream("gzip"));
  const script = await new Response(unpacked, { headers: { "Content-Type": "text/javascript" } }).blob();
  return import(URL.createObjectURL(script));
}

/**
 * The address follows the scene in place, so that Back leaves the page at one press.
 * @param {string} link
 * @param {boolean} keepsFragment
 */
function follow(link, keepsFragment) {
  const address = stillEmbedded(`?${link}`) + (keepsFragment ? fragment : "");
  if (location.search + location.hash !== address) replaceState(history.state, "", address);
}

/** @param {string} address  With a query, and no #. */
function stillEmbedded(address) {
  const embedding = [...new URLSearchParams(location.search)].filter(([name]) => name.startsWith("embed"));
  return [address, new URLSearchParams(embedding).toString()].filter(Boolean).join("&");
}

/** Streamlit runs the page at the address whenever the history moves, unless that has a #. */
function runPage() {
  const { href, pathname, search } = location;
  replaceState(history.state, "", pathname + search);
  dispatchEvent(new PopStateEvent("popstate"));
  replaceState(history.state, "", href);
}

/** Within a page only `follow` writes the address. A new # is a new link, though a browser loads nothing for it. */
function guardAddress() {
  /** @type {(write: History["pushState"]) => History["pushState"]} */
  const toOtherPages = (write) => (state, title, url) => {
    if (new URL(url ?? "", location.href).pathname !== location.pathname) write(state, title, url);
  };
  Object.assign(history, { pushState: toOtherPages(pushState), replaceState: toOtherPages(replaceState) });
  const reloadIfNew = () => location.hash.includes("=") && location.hash !== fragment && location.reload();
  for (const name of ["hashchange", "popstate"]) addEventListener(name, reloadIfNew);
}

/**
 * After a restart or a long silence the server has a new session, which has no part of the page
 * to run until all of it has run once.
 */
function rerunOnReconnecting() {
  const watch = (/** @type {string} */ name, /** @type {() => void} */ changed) =>
    new MutationObserver(changed).observe(app(), { attributeFilter: [name] });
  const resume = () => {
    if (!resuming || !idle()) return;
    clearInterval(resuming);
    resuming = 0;
    channels.forEach((channel) => channel.next());
  };
  watch("data-test-script-state", resume);
  watch("data-test-connection-state", () => {
    if (!connected()) return;
    clearInterval(resuming);
    resuming = setInterval(resume, UNSEEN_RUN_MS);
    runPage();
  });
}

/**
 * What the player needs of the page around it.
 * @param {HTMLElement} parent
 * @returns {Host}
 */
function host(parent) {
  return {
    // Community Cloud frames the app at /~/+/, and only the outer address wakes a sleeping app.
    address() {
      const url = new URL(location.href);
      url.pathname = url.pathname.replace(/\/~\/\+(\/|$)/, "/");
      url.search = url.search.slice(1).split("&").filter((pair) => !pair.startsWith("embed")).join("&");
      return url.href;
    },
    embedded: (link) => link.replace(/#|$/, "&embed=true$&"),
    open(address) {
      const url = new URL(`./${stillEmbedded(address)}${fragment}`, location.href);
      if (url.searchParams.get("scene") === new URL(location.href).searchParams.get("scene")) return; // on its way
      pushState({}, "", url);
      runPage();
    },
    showOutcome(shown) {
      parent.closest(".stElementContainer")?.setAttribute("data-outcome", shown ? "shown" : "hidden");
    },
  };
}

/** @param {Component} component */
export default async function mount({ data: bytes, parentElement, setTriggerValue }) {
  /** @type {Data} */
  const data = decoded.get(bytes) ?? JSON.parse(new TextDecoder().decode(bytes));
  decoded.set(bytes, data);
  if (!loading) {
    guardAddress();
    rerunOnReconnecting();
  }
  const { page, name, memo, settings, token, restored } = data.visit;
  if (!session || restored) session = token;
  if (data.link && memo && data !== parentElement.data && session === token) {
    memos[page] = memo;
    follow(data.link, data.keepsFragment);
  }
  parentElement.data = data;
  const [{ Player }] = await (loading ??= Promise.all([load(data.assets.player).then((bundle) => bundle.default), load(data.assets.plotly)]));
  const isNew = !parentElement.player;
  const player = (parentElement.player ??= new Player(parentElement, host(parentElement)));
  const channel = (player.channel = channels.get(name) ?? player.channel);
  channels.set(name, channel);
  const post = (/** @type {object} */ request) => {
    // The settings go with every request to a session that has not yet had them.
    const whole = session === token ? request : { ...request, memos };
    if (connected() && !resuming && parentElement.isConnected) setTriggerValue("request", { ...whole, token });
  };
  Object.assign(channel, { post, idle, settings });
  player.update(data);
  if (fragment && sessionWithFragment !== token) {
    sessionWithFragment = token;
    player.send({ fragment: fragment.slice(1) });
  }
  if (session !== token && !channel.stale) player.send({});
  else if (session !== token || isNew) channel.next();
  // Streamlit also calls this when a newer scene has overtaken the one that it belongs to.
  return () => setTimeout(() => parentElement.isConnected || player.destroy());
}
