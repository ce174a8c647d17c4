import { session, signIn } from "./api.js";
import { showShell } from "./shell.js";
import { showSignIn } from "./sign_in.js";

let life = new AbortController();

function start() {
  life.abort();
  life = new AbortController();
  if (session.token) showShell(life.signal);
  else showSignIn(start);
}

document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
addEventListener("signedout", () => document.querySelector(".sign-in") || start());
// A server that lets psql in with no password does the same for its console, until someone signs out to be another role.
if (!session.token && (session.user ?? "millrace") === "millrace") await signIn(session.database ?? "millrace").catch(() => {});
start();
