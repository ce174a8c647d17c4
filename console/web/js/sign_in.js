import { problemOf, session, signIn } from "./api.js";
import { div, fill, h } from "./ui/dom.js";
import { field, input } from "./ui/form.js";
import { message } from "./ui/parts.js";

export const brand = () => div("brand", h("img", { src: "logo.svg", alt: "" }), "Millrace");

/** @param {() => void} done */
export function showSignIn(done) {
  const given = { role: session.user ?? "millrace", password: "", database: session.database ?? "millrace" };
  const outcome = div("stack");
  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    signIn(given.database, given.role, given.password ?? "").then(done, (error) => fill(outcome, message(problemOf(error))));
  }
  document.title = "Sign in · Millrace";
  fill(document.body, div("sign-in", h("form", { class: "card", onsubmit: submit },
    brand(),
    h("p", { class: "muted" }, "Sign in with a database role. You can do here what that role can do in psql."),
    field("Role", input(given, "role", { required: true, autocomplete: "username" })),
    field("Password", input(given, "password", { type: "password", autocomplete: "current-password", autofocus: true })),
    field("Database", input(given, "database", { required: true })),
    outcome,
    h("button", { class: "primary" }, "Sign in"))));
}
