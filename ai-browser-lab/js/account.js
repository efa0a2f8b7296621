// Signing in and out, and the view that the page starts with.

const signInForm = find('#sign-in', HTMLFormElement);

/**
 * Shows the page's view to a signed-in visitor, and the sign-in form to anyone else.
 * @param {() => Promise<void>} [load] fetches what the view shows
 */
function start(load) {
  /** @param {string} email */
  async function enter(email) {
    byId('account-email').textContent = email;
    await attempt(byId('trouble'), async () => {
      await load?.();
      byId('view').hidden = false;
    });
    byId('welcome').hidden = true;
    byId('menu').hidden = byId('account').hidden = false;
  }

  onSubmit(signInForm, async (credentials) => {
    if (!credentials.email || !credentials.password)
      throw new Refusal('Please enter your email and password.');
    /** @type {{ email: string }} */
    const account = await api('login', credentials);
    await enter(account.email);
    signInForm.reset();
    find('#view h1', HTMLElement).focus();
  });

  const signedInAs = document.body.dataset.account;
  if (signedInAs) void enter(signedInAs);
  else byId('welcome').hidden = false;
}

async function signOut() {
  await api('logout', {});
  // A fresh page keeps nothing of the last visitor's.
  sessionStorage.clear();
  location.replace('/');
}

byId('sign-out').addEventListener('click', () => attempt(byId('trouble'), signOut));

// A page that comes back from the browser's cache may be from before signing out.
addEventListener('pageshow', (event) => event.persisted && location.reload());

for (const link of byId('menu').querySelectorAll('a')) {
  if (link.pathname === location.pathname) link.ariaCurrent = 'page';
}
