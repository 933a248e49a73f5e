// Reads a page as a visitor sees it: with open shadow trees in place of their hosts' children.

const UNSEEN = new Set(["script", "style", "noscript", "template"]);

function shownChildren(node) {
  if (node.shadowRoot) return node.shadowRoot.childNodes;
  const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
  return assigned.length > 0 ? assigned : node.childNodes;
}

// isBlank reports whether the page has no text, or only says that it is loading.
function isBlank() {
  let text = "";
  const hasText = node => {
    if (node.nodeType === Node.TEXT_NODE) return (text += node.data.trim()).length > 60;
    if (!UNSEEN.has(node.localName)) for (const child of shownChildren(node)) if (hasText(child)) return true;
    return false;
  };
  return !(document.body && hasText(document.body)) && (text === "" || /(loading|please wait|(\.\.\.|…))$/i.test(text));
}

function* shadowRoots(root) {
  for (const element of root.querySelectorAll("*")) {
    if (element.shadowRoot) {
      yield element.shadowRoot;
      yield* shadowRoots(element.shadowRoot);
    }
  }
}

// flatten copies a tree into a document that runs and loads nothing.
function flatten(node, inert) {
  const copy = node instanceof HTMLSlotElement ? inert.createDocumentFragment() : inert.importNode(node, UNSEEN.has(node.localName));
  if (UNSEEN.has(node.localName)) return copy;
  for (const child of shownChildren(node)) {
    // Out of its shadow tree, a style sheet would apply to the whole page.
    if (child.localName !== "style" || child.getRootNode() === document) copy.appendChild(flatten(child, inert));
  }
  return copy;
}

// read gives a line with a word ("text", "media" or "nothing", for what the page shows), a line with the URL,
// and the HTML. It cuts HTML that is too large to just over the limit.
api.read = limit => {
  const blank = isBlank();
  const shows = !blank ? "text" : document.querySelector("img, canvas, video, iframe, frame") ? "media" : "nothing";
  let root = document.documentElement;
  // What a page offers in place of its scripts would be converted as a second copy of its content.
  for (const noscript of blank || !scripting ? [] : root.querySelectorAll("noscript")) {
    if (noscript.textContent.replace(/<[^<>]*>/g, "").trim() !== "") noscript.remove();
  }
  if (root && !shadowRoots(document).next().done) root = flatten(root, document.implementation.createHTMLDocument());
  // The HTML of an XHTML page must not have the short form of an empty element.
  else if (root && document.contentType !== "text/html") root = document.implementation.createHTMLDocument().importNode(root, true);
  const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "";
  return shows + "\n" + location.href + "\n" + (doctype + (root?.outerHTML ?? "")).slice(0, limit + 1);
};

// unfold starts to load the pictures that wait to be scrolled to.
api.unfold = () => {
  for (const root of [document, ...shadowRoots(document)]) {
    for (const picture of root.querySelectorAll("img[loading=lazy]")) picture.loading = "eager";
  }
};
