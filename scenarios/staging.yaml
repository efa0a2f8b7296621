# yaml-language-server: $schema=schema.json
# A start for a shared staging site. Copy it, and put in your own address and words.
#   qa check scenarios/staging.yaml
#   STAGING_URL=https://... STAGING_PASSWORD=... qa explore scenarios/staging.yaml
name: Staging
url: ${STAGING_URL:-https://staging.example.test}

# Use an account that is kept for tests. For single sign-on or a second factor, sign in by hand
# with `qa login URL`, and replace these three keys with `storage_state: FILE`.
data:
  Email: ${STAGING_EMAIL:-qa@example.test}
secrets:
  # The default only lets `qa check` read this example. Without it, an unset variable is an error.
  Password: ${STAGING_PASSWORD:-not-the-real-one}
setup: Sign in

# If the site is behind a gate:
# basic_auth: { user: preview, password: "${STAGING_GATE}" }
# headers: { X-Preview-Token: "${PREVIEW_TOKEN}" }

# Pages load from nowhere else. The report lists the origins that they asked for.
origins:
  - https://cdn.example.test

# Others use this data, so qa writes only what a goal's steps ask for. Roaming has its writes held,
# and the report lists what that left untested. Set this to true for a copy that may be wrecked.
disposable: false

# Requests that their method misjudges.
reads:
  - POST /api/search
writes:
  - GET /unsubscribe/*

# These outrank everything else, goals included.
guardrails:
  - Do not click "Place order"
  - Do not visit /admin/*
  - Do not send DELETE /api/*

goals:
  - name: Search finds a product
    do: Search for "monitor"
    expect: '"No results" is not visible'

# Then roam and look for bugs. These areas go first, and are reported by name.
explore: 2m
areas:
  - Invalid sign-in handling
  - Product search filtering
  - Empty-cart behaviour
always:
  - '"Something went wrong" is not visible'

# The ids of known findings, from the report. They do not fail the run.
accept: []
