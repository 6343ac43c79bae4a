import { on } from "./events.js";
import { notify } from "./notice.js";

// The server refuses without reading the file, and a browser that is still sending never sees why.
on("change", "input[data-max-bytes]", (input, event) => {
  const limit = Number(input.dataset.maxBytes);
  if (!(input.files[0]?.size > limit)) return;
  event.stopPropagation();
  input.value = "";
  notify(`The file is larger than the limit of ${limit / 1e6} MB.`);
}, { capture: true });
