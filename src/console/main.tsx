import "./styles/base.css";
import "./styles/layout.css";
import "./styles/parts.css";
import "./styles/run.css";
import "./styles/records.css";
import "./no-eval.ts";
import { render } from "preact";
import { App } from "./app.tsx";
import { applyTheme } from "./parts/theme.tsx";

applyTheme();
render(<App />, document.body);
