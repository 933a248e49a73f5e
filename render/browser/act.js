// Finds elements and acts on them. Each function answers with "" when there is nothing yet to act on.

// find prefers a match that is shown, since sites keep hidden copies of a control for other screen sizes.
function find(selector) {
  let found = [...document.querySelectorAll(selector)];
  if (found.length === 0) found = [...shadowRoots(document)].flatMap(root => [...root.querySelectorAll(selector)]);
  return found.find(element => element.checkVisibility()) ?? found[0];
}

api.has = ({selector}) => find(selector) ? "done" : "";

// aim gives the point at which the mouse meets the element. One that is covered or hidden gets its event directly.
api.aim = ({selector, type}) => {
  const element = find(selector);
  if (!element || element.disabled) return "";
  element.scrollIntoView({block: "center", inline: "center", behavior: "instant"});
  if (type === "click") element.closest("a[target]")?.removeAttribute("target");
  const box = element.getClientRects()[0];
  if (box) {
    const x = box.left + box.width / 2, y = box.top + box.height / 2;
    if (element.contains(element.getRootNode().elementFromPoint(x, y))) return x + " " + y;
  }
  element.dispatchEvent(new MouseEvent(type === "click" ? "click" : "mouseover", {bubbles: true, cancelable: true, composed: true}));
  return "done";
};

api.focus = ({selector}) => {
  const element = find(selector);
  element?.focus();
  return element ? "done" : "";
};

const announce = (element, ...types) => types.forEach(type => element.dispatchEvent(new Event(type, {bubbles: true, composed: true})));

api.fill = ({selector, value = ""}) => {
  const element = find(selector);
  if (!element || element.disabled) return "";
  element.focus();
  if (element.isContentEditable) {
    getSelection().selectAllChildren(element);
    document.execCommand("insertText", false, value);
    return "done";
  }
  if (!element.matches("input, textarea")) throw new Error("it is no field to type in");
  // Frameworks replace the element's own setter, and take a change made through it for their own.
  const kind = element.localName === "input" ? HTMLInputElement : HTMLTextAreaElement;
  Object.getOwnPropertyDescriptor(kind.prototype, "value").set.call(element, value);
  announce(element, "input", "change");
  return "done";
};

api.select = ({selector, value = ""}) => {
  const element = find(selector);
  if (element && element.localName !== "select") throw new Error("it is no select element");
  const options = [...element?.options ?? []];
  const option = options.find(o => o.value === value) ?? options.find(o => o.label.trim() === value);
  if (!option) return "";
  option.selected = true;
  announce(element, "input", "change");
  return "done";
};

// scroll goes to the end of the page. Given an element, it goes there, and to the end of what scrolls inside it.
api.scroll = ({selector}) => {
  const element = selector ? find(selector) : document.scrollingElement;
  if (!element) return "";
  if (selector) element.scrollIntoView({block: "end", behavior: "instant"});
  element.scrollTo({top: element.scrollHeight, behavior: "instant"});
  // The page hears of it in the next frame.
  if (scripting) requestAnimationFrame(() => hold(50));
  return "done";
};
