// Keeps the token for as long as the tab lasts, and lends it to the page's other tabs. It is never put in lasting storage.

const TABS = "jev-graph tokens";
// How long other tabs have to offer a token, and then how long after the first offer.
const LENDING_MS = 1000;
const LATER_OFFERS_MS = 50;

function keepToken(token) {
  byId("token").value = token;
  sessionStorage.setItem("token", token);
}

// Only pages of this origin, port included, hear the channel. An empty message asks for a token.
const lender = new BroadcastChannel(TABS);
lender.addEventListener("message", ({ data }) => {
  const token = sessionStorage.getItem("token");
  if (token && !data) lender.postMessage(token);
});

async function lentTokens() {
  const [borrower, offers] = [new BroadcastChannel(TABS), new Set()];
  await new Promise((resolve) => {
    setTimeout(resolve, LENDING_MS);
    borrower.addEventListener("message", ({ data }) => data && offers.add(data) && setTimeout(resolve, LATER_OFFERS_MS));
    borrower.postMessage("");
  });
  borrower.close();
  return offers;
}

// Calls `send` with this tab's token. If it has none and the server wants one, those of the other tabs are tried.
async function withToken(send) {
  const own = byId("token").value.trim();
  if (/[^!-~]/.test(own)) throw new Refusal({ reason: "UNAUTHENTICATED" });
  const response = await send(own);
  if (response.status !== 401) {
    if (own) sessionStorage.setItem("token", own);
    return response;
  }
  for (const lent of own ? [] : await lentTokens()) {
    const retried = await send(lent);
    if (retried.status === 401) continue;
    keepToken(lent);
    return retried;
  }
  return response;
}

byId("token").value = sessionStorage.getItem("token") ?? "";
