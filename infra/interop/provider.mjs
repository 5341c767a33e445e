// oidc-provider, with its own development sign-in form. Any name signs in.
import Provider from "oidc-provider";

const { PORT, REDIRECT_URI } = process.env;
const secret = "MARKER-client-secret";
const provider = new Provider(`http://127.0.0.1:${PORT}`, {
  clients: [
    { client_id: "console", client_secret: secret, redirect_uris: [REDIRECT_URI] },
    { client_id: "machine", client_secret: secret, grant_types: ["client_credentials"], redirect_uris: [], response_types: [] },
  ],
  claims: { email: ["email", "email_verified"] },
  features: { clientCredentials: { enabled: true }, introspection: { enabled: true } },
  findAccount: (_, id) => ({ accountId: id, claims: () => ({ sub: id, email: `${id}@acme.example`, email_verified: true }) }),
});
// Its form would fetch a font from the internet.
provider.use(async (ctx, next) => {
  await next();
  if (typeof ctx.body === "string") ctx.body = ctx.body.replace(/@import url\(.*?\);/g, "");
});
provider.listen(PORT);
