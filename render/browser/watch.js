// Watches what a page still has to do that the network does not show: its timers and the changes to its DOM.

const {setTimeout: delay, clearTimeout: cancel, cancelAnimationFrame: cancelFrame, Promise} = window;
const now = performance.now.bind(performance);
const scripting = !matchMedia("(scripting: none)").matches;

// A longer timer is awaited only by a page that shows nothing yet.
const SHORT_TIMER = 3000;
// A timer that comes round again and again is given up on when it has changed nothing for this long.
const PATIENCE = 1000;

const timers = new Map(), frames = new Set(), rounds = new Map();
let changedAt = 0, loadedAt = Infinity, heldUntil = 0, retired = false;

const observer = new MutationObserver(() => { changedAt = now(); });
const observe = root => observer.observe(root, {childList: true, characterData: true, subtree: true});
observe(document);

// A proxy keeps a function's name, length and native look.
const wrap = (owner, name, apply) => { owner[name] = new Proxy(owner[name], {apply}); };

// Timers of one length count as one loop, since a chain of promises hides which one set the next.
const round = length => rounds.get(length) ?? rounds.set(length, {fired: 0, since: now()}).get(length);
const matters = loop => loop.fired < 2 || now() - Math.max(loop.since, changedAt) < PATIENCE;

for (const [name, repeats] of [["setTimeout", false], ["setInterval", true]]) {
  wrap(window, name, (set, _, [handler, length, ...rest]) => {
    if (retired) return 0;
    length = Math.max(0, +length || 0);
    const loop = round(length);
    if (now() - loop.last > length + PATIENCE / 2) Object.assign(loop, {fired: 0, since: now(), last: NaN}); // that loop had ended
    const fire = () => {
      loop.fired += repeats ? 2 : 1;
      loop.last = now();
      if (!repeats) timers.delete(id);
    };
    const isCode = typeof handler !== "function";
    const id = set(isCode ? handler : function (...args) { fire(); return handler.apply(this, args); }, length, ...rest);
    if (isCode) delay(fire, length);
    timers.set(id, {length, loop});
    return id;
  });
}
for (const name of ["clearTimeout", "clearInterval"]) {
  wrap(window, name, (clear, _, [id]) => { timers.delete(id); clear(id); });
}
wrap(window, "requestAnimationFrame", (request, _, [handler]) => {
  if (retired) return 0;
  const id = request(time => { frames.delete(id); round("frame").fired++; handler(time); });
  frames.add(id);
  return id;
});
wrap(window, "cancelAnimationFrame", (clear, _, [id]) => { frames.delete(id); clear(id); });
wrap(Element.prototype, "attachShadow", (attach, host, args) => {
  const root = attach.apply(host, args);
  observe(root);
  return root;
});

// The browser reports no end for a body that may not be stored unless the page reads it, so it is awaited here.
let bodies = 0;
wrap(window, "fetch", (send, self, args) => {
  const answer = send.apply(self, args);
  answer.then(response => {
    if (!response.body || !/no-store/i.test(response.headers.get("cache-control"))) return;
    bodies++;
    return response.clone().body.pipeTo(new WritableStream()).finally(() => { bodies--; hold(20); });
  }).catch(() => {});
  return answer;
});

// The end of work on another thread cannot be seen, so its start buys some time.
const hold = length => { heldUntil = Math.max(heldUntil, now() + length); };
for (const [owner, name, length] of [
  [window, "requestIdleCallback", 100], [Worker.prototype, "postMessage", 500], [IDBFactory.prototype, "open", 300],
  [WebAssembly, "instantiate", 500], [WebAssembly, "instantiateStreaming", 500],
]) {
  wrap(owner, name, (start, self, args) => { hold(length); return start.apply(self, args); });
}
// These two report in the next frame.
for (const kind of [IntersectionObserver, ResizeObserver]) {
  wrap(kind.prototype, "observe", (start, self, args) => {
    if (frames.size === 0) requestAnimationFrame(() => hold(20));
    return start.apply(self, args);
  });
}

function isWaiting(blank) {
  if (now() < heldUntil || frames.size > 0 && matters(round("frame"))) return true;
  for (const {length, loop} of timers.values()) {
    if (blank || length <= SHORT_TIMER && matters(loop)) return true;
  }
  const refresh = /^\s*([\d.]+)\s*[;,]\s*\S/.exec(document.querySelector("meta[http-equiv=refresh i]")?.content ?? "");
  return refresh !== null && refresh[1] <= 5 && now() - loadedAt < refresh[1] * 1000 + 500;
}

addEventListener("load", () => { loadedAt = now(); });

// A task of the lowest priority runs only when the page has no other.
const lastTask = window.scheduler.postTask.bind(window.scheduler);
const becomesIdle = () => new Promise(resolve => {
  const limit = delay(resolve, 250, false);
  lastTask(() => { cancel(limit); resolve(true); }, {priority: "background"});
});

// calm waits until the DOM has stood still for quiet ms and the page has no task left to run, or a short while at most.
// It answers with a word: "loading", "busy" or "calm", and " blank" after it if the page shows nothing.
api.calm = async quiet => {
  const started = now();
  for (let idle = false; ; ) {
    if (scripting) {
      await new Promise(resolve => delay(resolve, Math.max(10, Math.max(started, changedAt) + quiet - now())));
      idle = await becomesIdle();
    }
    const blank = isBlank();
    const calm = document.readyState === "complete" && bodies === 0 && (!scripting || idle && now() - changedAt >= quiet - 1 && !isWaiting(blank));
    if (calm || !scripting || now() - started > 250) {
      return (calm ? "calm" : document.readyState === "loading" || bodies > 0 ? "loading" : "busy") + (blank ? " blank" : "");
    }
  }
};

// retire stops the page and forgets what it stored in the tab, so that the next page finds neither.
api.retire = () => {
  retired = true;
  timers.forEach((_, id) => cancel(id));
  frames.forEach(id => cancelFrame(id));
  window.stop();
  window.name = "";
  try { sessionStorage.clear(); } catch { /* a sandboxed page has none */ }
};
for (const type of ["beforeunload", "unload", "pagehide", "visibilitychange", "message"]) {
  addEventListener(type, event => retired && event.stopImmediatePropagation(), true);
}

// A picture that sheaf blocked is not broken, and the page must not put another in its place.
addEventListener("error", event => blocksImages && event.target instanceof HTMLImageElement && event.stopImmediatePropagation(), true);

// A link to another kind of URL would start another program, and printing would wait for a dialog.
window.navigation?.addEventListener("navigate", event => {
  if (!/^(https?|about|blob):/.test(event.destination.url) && event.cancelable) event.preventDefault();
});
window.print = () => {};
