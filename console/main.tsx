import "./platform/no-eval.js";
import { render } from "preact";
import { App } from "./shell/app.js";

const root = document.body.appendChild(document.createElement("div"));
root.className = "app";
render(<App />, root);
