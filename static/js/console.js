import "./busy.js";
import "./controls.js";
import "./dialogs.js";
import "./keyboard.js";
import "./polling.js";
import "./requests.js";
import "./selection.js";
import "./times.js";
