# The English user-interface words that qa recognises. The Rust item of the same name documents
# each list. A phrase is written as the tokenizer yields it: lower case, no accents, and "don't" as
# `don t`. `$section.name` includes another list. To add a language, see `data.rs`.

lists:
  # Words that several lists include. They have no Rust item.
  shared:
    negative_particles: [not, "no"]
    prohibitions: [not, don, dont, never]
    sentence_negations: [$shared.negative_particles, cannot, t]
    common_progress_verbs: [loading, saving, processing, searching]
    assents: ["yes", confirm, ok, okay, sure]
    forward_verbs: [continue, proceed]
    next_page_labels: [next, next page]

  control_intents:
    submit: [save, submit, create, update, apply, send, ok, confirm, continue, next, done, go]
    non_submit: [$control_intents.cancel, back, close, reset, clear, delete, remove, preview,
      previous, help]
    cancel: [cancel]
    accept: ["yes", confirm, ok, okay, accept, continue, proceed, sure]
    affirm: [$shared.assents, really]
    decline: [$control_intents.cancel, "no", close, dismiss, keep, back]
    close: [close, dismiss, no thanks, not now, later, skip, got it]
    answer_consent: [reject, decline, necessary, essential, ablehnen, refuser, close, got it, ok,
      accept, agree, allow]
    apply_selection: [ok, apply, done, confirm]
    transfer: [add, choose, select, move, assign, include]
    reveal: [show, view, details, more, help, preview, why, history]
    upload: [upload, attach, browse, choose file]
    sign_in: [sign in]
    change_account: [sign up, save, delete, change]
    advance: [$shared.forward_verbs, checkout, check out, next step]
    next_page: [$shared.next_page_labels, go to next page, older, more, "›", "»", ">", "→"]
    previous_page: [previous, prev, previous page, go to previous page, newer, "‹", "«", "<", "←"]
    more_rows: [$shared.next_page_labels, load more, show more]
    scroll_to_top: [top]

  field_kinds:
    search: [search, searchbar, q, query, suche, suchen, rechercher, buscar]
    filter: [filter]
    lookup: [$field_kinds.filter, find]
    user_name: [username, email, login, user, account, phone]
    record_name: [name, title, subject]
    repetition: [confirm, repeat, again]
    confirmation: [$field_kinds.repetition, confirmation]
    file: [file, files, upload, browse, drop]
    email: [email]
    phone: [phone, telephone, mobile]
    url: [url, website]
    postcode: [zip, postcode, postal]
    region: [state, province]
    date: [date]
    birth_date: [birth, birthday, born, dob]
    date_or_expiry: [$field_kinds.date, expiry, expiration]
    card: [card]
    card_number: [card number, cc number]
    card_expiry: [mm yy]
    card_security_code: [cvc, cvv, security code]
    number: [price, amount, quantity, number, age]
    color: [color, colour]
    prose: [title, description]
    identifier: [id]
    formatted: [$field_kinds.postcode, $field_kinds.email, $field_kinds.phone, $field_kinds.url,
      $field_kinds.date, $field_kinds.number, $field_kinds.color, $field_kinds.card, tel, code,
      slug, username, user name, login, time, sku, upc, tag, tags, path, branch, cvv, cvc, iban,
      key, token, year]

  access:
    sign_in_control_labels: [sign, log, login, signin, signup, register, account, password, passkey,
      show, hide, continue, next, submit, sso, google, github, microsoft, apple, facebook, demo,
      cookies, cookie, accept, reject, decline, close, dismiss, language, english, theme, help,
      retry, again, resend, code, verify, captcha]
    public_page_topics: [password, forgot, recover, register, registration, sign up, signup,
      create account, terms, privacy, legal, imprint, cookies, help, support, contact, about, faq,
      status]
    load_failures: [something went wrong, application error, server error, unexpected error,
      error occurred, error has occurred, service unavailable, temporarily unavailable,
      currently unavailable, bad gateway, gateway timeout, page not found, "404", "502", "503",
      under maintenance, for maintenance, maintenance mode, enable javascript,
      javascript is required, requires javascript, failed to load, could not load, couldn t load,
      unable to load, could not be loaded, failed to start, cannot get, could not connect,
      unable to connect, access denied, forbidden, unauthorized]
    greetings: [welcome, hello, hi, signed in as, logged in as]
    second_factor_prompts: [two step, "2 step", two factor, second factor, multi factor, "2fa", mfa,
      authenticator, verify your identity, verify it s you, confirm it s you, check your phone,
      approve sign in, approve the sign in, security key, we sent, ve sent]
    second_factor_codes: [one time, otp, totp, passcode, verification code, authentication code,
      security code, login code, sign in code, digit code]
    second_factor_offers: [enable, enabled, set up, setup, turn on, protect]
    second_factor_topics: [code, verify, verification, challenge, approve]
    code_nouns: [code, token, pin]
    bare_failure_titles: [error, not found, maintenance]
    settings_topics: [settings, admin, preferences, config]
    credential_terms: [password, passphras, pass, name]

  checkout:
    selection_verbs: [choose, select, pick]
    non_selecting_actions: [details, view, info, more, show, edit, wishlist, compare, share, remove,
      delete, clear, empty, cancel, close, back, apply, update, save, sort]
    advancing_verbs: [continue, proceed, review, pay, place, confirm]
    order_topics: [checkout, check out, order, purchase, buy, pay, delivery, shipping]
    essential_fields: [address, street, card number, credit card]
    supporting_fields: [city, town, zip, postcode, postal, cvv, cvc, expiry, expiration]
    order_alternatives: [pickup, pick up, collect, collection, same as, saved, digital, download,
      cash, paypal, invoice, transfer]
    optional_fields: [optional, if, note, notes, comment, comments, instructions, coupon, promo,
      voucher, discount, gift, referral, apartment, apt, suite, "2", "3", middle]
    unbilled_statuses: [cancelled, canceled, void, voided, refunded, returned, declined, rejected,
      waived, removed, reversed, credited, excluded, included, complimentary, written off,
      not billed, not charged, no charge, non billable, out of stock, sold out, unavailable,
      backordered, for later, optional, storniert]
    non_delivery_qualifiers: [email, mail, billing, web, name]

  controls:
    load_more_verbs: [load, show, view, see]
    confirmation_requests: [confirm, really, sure]
    placeholder_option_words: [select, choose, none, any]
    navigation_verbs: [proceed, continue, go]
    advancing_phrases: [continue to, proceed to, and continue, review order]
    page_specific_labels: [edit, continue]
    universal_quantifiers: [all]
    irreversible_adverbs: [permanently, forever]
    exclusion_words: [without]
    transfer_symbols: [">", "→", "›"]
    true_values: ["yes", "true", "on", checked, ticked, selected, enabled, "1", x]
    false_values: ["no", "false", "off", unchecked, unticked, disabled, "0", ""]
    preferred_countries: [united states, usa]
    close_words: [close]
    search_label_words: [search]
    year_words: [year]

  documentation:
    documentation_topics: [javascript, typescript, ecmascript, js, json, python, pandas, numpy, sql,
      html, xml, markdown, unicode, ieee, floating point, syntax, expression, expressions,
      operators, literal, literals, data types, primitive, primitives, coercion, falsy, truthy,
      special values, constants, glossary, cheat sheet, cheatsheet, documentation, docs,
      api reference, language reference, reference table, quick reference, returns value,
      return value, meaning, definition, entity, entities, escaping, escapes, encoding]
    explanations: [means, stands for, denotes, indicates, represents, marks, not a number,
      evaluates, ampersand, entity, entities, escape, escaped, html]

  form_feedback:
    input_request_phrases: [required, mandatory, missing, incomplete, invalid, must be, must enter,
      must provide, must fill, be empty, be blank, fill, please enter, please provide,
      please complete, please select, please choose, please add, please correct, enter your,
      enter a, enter an, complete all, complete every, we need]
    confirmations: [thank, thanks, success, successful, successfully, confirmed, confirmation,
      placed, ordered, booked, reserved, received, submitted, sent, saved, created, registered,
      subscribed, paid, accepted, completed, is complete, order complete, purchase complete,
      on its way, on the way]
    field_nouns: [field, fields, details, information, boxes, inputs]
    deferrals: [undo, will be, requested, request, scheduled, queued, pending, approval, marked for,
      deleting, removing, in progress, shortly, soon, within, grace period, in the background,
      may take, can take]
    delay_units: [seconds, minutes, hour, hours, days, billing period]
    exception_markers: [marked, except, unless, asterisk]
    non_requirement_words: [or, optional, valid, invalid]

  hints:
    minimum_phrases: [at least, minimum, min]
    maximum_phrases: [at most, up to, maximum, max]
    character_classes: [letters, alphanumeric]
    restriction_words: [only]
    restriction_exceptions: [space, spaces, not, t]

  messages:
    explicit_error_phrases: [error, invalid, incorrect, failed, wrong, denied, forbidden,
      unauthorized, unauthorised, not allowed, could not, couldn t, unable to, not valid, fehler,
      erreur, ungultig, errore]
    implicit_error_phrases: [required, must, please, cannot, can t, not, "no", already, too, empty,
      missing, errors, sorry, try again, didn t, doesn t, don t, isn t, expired, locked, taken,
      at least, first, declined, rejected, insufficient, unavailable, out of stock]
    success_phrases: [success, successful, successfully, saved, created, added, updated, deleted,
      removed, sent, thank, thanks, welcome, confirmed, done, completed, placed, uploaded,
      submitted]
    error_denials: [no error, without error]
    consent_topics: [cookie, cookies, consent, privacy, tracking, datenschutz, gdpr]
    confirmation_prompts: [are you sure, do you really, do you want, cannot be undone,
      can t be undone, please confirm, confirm, permanently]
    relative_time_words: [ago, now]
    date_dependent_phrases: [ago, just now, today, yesterday, tomorrow, version, copyright]
    time_unit_prefixes: [sec, sek, seg, min, hour, heure, hora, stund, day, tag, jour, dia, week, woche,
      sema, month, monat, mois, mes, year, jahr, jan, feb, mar, apr, may, mai, jun, jul, aug, sep, oct,
      okt, nov, dec, dez]
    short_time_units: [s, ms, m, h, hr, hrs, d, am, pm]

  names:
    negations: [$negation.name_negations, non, doesn, didn, won, cannot, except, neither, nor, stop,
      undo, unsubscribe, disable, disallow, deny, decline, refuse, reject, opt, "off", skip, hide,
      mute, block]
    widening: [all, every, everything, everyone, everybody, everywhere, entire, whole, each, both,
      bulk, others, always, permanently, forever]
    distinguishing: [other, another, second, third, secondary, alternate, alternative, additional,
      extra, backup, copy, duplicate, old, former, previous, legacy, obsolete, deprecated, archived,
      deleted, removed, edition, ii, iii, jr, sr, junior, senior, "v2", re, fwd, fw]
    field_qualifiers: [confirm, confirmation, repeat, retype, again, verify, first, last, middle,
      maiden, nick, display, min, max, minimum, maximum, end, company, manager, parent, spouse,
      partner, guardian, emergency, recovery, recipient, sender, referrer, friend, child, pet, cc,
      bcc]
    repetitions: [$field_kinds.confirmation, retype]
    command_fillers: ["yes", ok, go, view, show, open, see, browse, manage, visit, proceed,
      continue, back, return, click, tap, toggle, i, want, it, changes, form, page, item, entry,
      record, row, step, button, link, menu, tab, icon, list, details, more, anyway, secure,
      securely, today, us, free, started]
    field_fillers: [enter, type, select, choose, pick, add, write, input, provide, insert, paste,
      search, filter, find, valid, full, required, optional, field, box, text, value, number, "no",
      address, line, name, id, code, user, customer, contact, login, signin, primary, main, what,
      which, you]
    toggle_fillers: [select, toggle, enable, enabled, use, allow, accept, receive, show, subscribe,
      email, notification, update, subscription, status, right, access, mode, policy, condition,
      service, option, setting, next, time, optional, required]
    option_fillers: [select, choose, option, section, details, information, info, zone]
    collection_nouns: [book, directory, catalog, catalogue, index, roster, register, library]
    counted_nouns: [item, result, product, unread, new, selected]
    containers: [cart, basket, bag, inbox, wishlist, spam, trash, checkout]
    directional_verbs: [continue, proceed, go, back, return, next, skip, sign, log, login,
      subscribe, agree, consent]
    affirmatives: [$shared.assents, proceed, continue]
    high_risk_verbs: [delete, remove, destroy, trash, erase, bin, purge, wipe, empty, clear,
      discard, cancel, close, reset, terminate, deactivate, disable, revoke, suspend, ban, block,
      archive, approve, reject, decline, deny, refund, pay, buy, purchase, transfer, withdraw, send,
      publish, unpublish, merge, leave, unsubscribe]
    noun_verbs: [post, request, invite, update, download, upload, import, export, transfer, refund,
      purchase, run, store]
    model_suffixes: [pro, max, mini, plus, ultra, air, lite, xl]
    accessories: [stand, arm, mount, cable, case, cover, sleeve, bag, charger, adapter, holder,
      protector, riser, strap, cleaner, pad]
    appearances: [red, green, blue, yellow, orange, purple, black, white, grey, gray, big, large,
      small, little, round, main, primary, top, bottom, left, right, upper, lower, final, visible,
      action, submit, navigation, nav, toolbar, context, dropdown, confirmation, that, which,
      appears, is, shown, displayed, control, option, element]
    free_text: [note, description, desc, comment, remark, memo, snippet, preview, excerpt, reason]
    relations: [parent, replaces, replaced, related, linked, duplicate, original, manager,
      supervisor, owner, assignee, assigned, reviewer, approver, referrer, reports, depends,
      blocked, by]
    name_headers: [name, title, subject, summary, label, username, user, login, email, mail,
      customer, client, company, from, sender, product, item, file, filename]
    id_headers: [id, "no", nr, number, ref, reference, code, sku, key]

  negation:
    name_negations: [$negation.scope_negations, "no"]
    scope_negations: [$shared.prohibitions, without]
    attribute_negations: [$shared.negative_particles, non]
    success_negations: [$shared.sentence_negations, already]
    confirmation_negations: [$shared.sentence_negations, never, failed, unable, before]
    imperative_negations: [$shared.prohibitions, do]

  progress:
    progress_verbs: [$shared.common_progress_verbs, fetching]
    progress_words: [$shared.common_progress_verbs, please wait, one moment, in progress, working,
      preparing, generating, sending, submitting, uploading, importing, exporting, calculating,
      queued]
    status_labels: [status, state, stage, phase, activity]

  records:
    record_nouns: [item, items, product, products, result, results, row, rows, record, records,
      entry, entries, data, matches, line, lines, article, articles, search, thing]
    generic_item_terms: [post, messag, one, item, result, row, entri, record, product, card, line,
      thing, search]
    empty_list_words: [empty, nothing, none, found, yet]
    tombstone_labels: [deleted, removed, undo, restore]
    search_heading_words: [results, search, matching]
    action_object_terms: [item, messag, record]
    list_nouns: [history, list]
    list_terms: [$records.list_nouns, histori]
    amount_nouns: [total, subtotal, price, amount, balance]

  steps:
    location_prepositions: [to, in, into, "on", under]
    name_markers: [called, named, titled, entitled]
    content_markers: [saying, containing, reading]
    non_label_words: [$steps.location_prepositions, add, with, create, edit, change]
    selection_participles: [selected, chosen, added, picked]
    editor_names: [editor, text editor, code editor]
    option_list_names: [list, scroll, options, menu]
    suggestion_list_names: [suggestions, results]
    position_nouns: [position, place, slot]
    generic_area_words: [handling, behaviour, behavior, flow, feature, functionality, page, testing,
      test, check, management]
    renaming_verbs: [edit, rename, change]
    state_markers: [as]
    source_prepositions: [from, in]
    generic_task_verbs: [add, delete, make, edit, change, put, remove, create]
    search_verbs: [search]
    assignment_verbs: [set, change, update]

  subject:
    loading_indicators: [spinner, spinners, loader, loading spinner, loading indicator,
      loading animation, progress indicator, progress bar, busy indicator, skeleton]
    unobservable_qualities: [negative, empty, blank, invalid, missing, duplicated, repeated, extra,
      unlabeled, unlabelled, disabled, hidden, dead, overlapping, truncated, clipped, misaligned,
      stale, outdated, untranslated, incorrect, violations, issues, defects, glitches, exceptions,
      errors, warnings, failures, crashes, duplicates]
    identifiers: [version, release, build, revision, id, code, postcode, zip, reference, sku, phone,
      chapter, section, pin]
    neutral_label_words: [final, current, overall, grand, displayed, shown, resulting, estimated,
      amount, value, price, cost, sum, due, pay, payable, count, number, incl, including, inc, now]
    purchase_nouns: [cart, basket, bag, order, checkout, purchase]
    distinguishing_modifiers: [previous, old, original, last, sub, tax, vat, shipping, discount,
      average, minimum, maximum, min, max, line]
    selecting_verbs: [add, put, place, buy, purchase, order, choose, select, pick, book, reserve]
    discarding_verbs: [remove, delete, discard, deselect, unselect]
    disappearance_phrases: [disappear, disappears, disappeared, vanish, vanishes, away, gone,
      no longer, anymore, any more, again, close, closes, closed, dismissed, removed, hidden]
    url_names: [url, current url, page url, address of the page]
    page_title_names: [title, page title]
    name_attributes: [name, title]
    price_attributes: [price, cost]
    row_nouns: [rows, lines]

# Phrases that name the same control. The first of each group is the canonical form.
synonyms:
  - [signin, sign in, log in, login, log on, logon, sign on]
  - [signout, sign out, log out, logout, log off, sign off]
  - [signup, sign up, register, registration, create account, create an account]
  - [cart, shopping cart, shopping bag, shopping basket, basket, bag, trolley]
  - [checkout, check out]
  - [delete, remove, destroy, trash, erase, bin]
  - [add, new, create, plus]
  - [edit, change, modify, pencil]
  - [done, complete, completed, finished]
  - [email, e mail address, email address, e mail]
  - [username, user name, user id, userid]
  - [password, pass word, passwd, pwd]
  - [postcode, zip code, postal code, post code, zipcode, zip]
  - [phone, phone number, telephone, tel]
  - [surname, last name, family name, lastname]
  - [forename, first name, given name, firstname]
  - [quantity, qty]
  - [settings, preferences, gear, cog]
  - [previous, prev]
  - [repository, repo]
  - [city, town]

# The symbols that stand for a word on a control.
control_symbols:
  close: ["×", "✕", "✖", x, "X"]
  delete: ["×", "✕", "🗑", "🗑️"]
  next: [">", "›", "»", "→"]
  previous: ["<", "‹", "«", "←"]
  add: ["+"]
  menu: ["☰", "⋮", "…", "⋯"]

# Words, and the extra words that a label adds to them without naming another object.
collocations:
  - heads: [save]
    extras: [edits, settings, preferences, close, exit]
  - heads: [submit]
    extras: [application, request, order, answer, response, feedback, review, query]
  - heads: [send]
    extras: [message, email, request, feedback, enquiry, inquiry, invitation, code]
  - heads: [apply]
    extras: [filter, coupon, code, discount]
  - heads: [reset, clear]
    extras: [filter, search, selection]
  - heads: [close, cancel, dismiss]
    extras: [dialog, modal, window, popup, panel, editing, edit, banner, notification]
  - heads: [confirm]
    extras: [delete, deletion, removal, order, booking, action]
  - heads: [accept, reject, decline]
    extras: [cookies]
  - heads: [add, remove]
    extras: [cart, basket, bag, from, new]
  - heads: [continue, next, proceed]
    extras: [save, agree, accept]
  - heads: [upload, download, attach, choose]
    extras: [file, image, photo, document]
  - heads: [export, download]
    extras: [csv, pdf, excel, xlsx, json, data]
  - heads: [post, add]
    extras: [comment, reply]
  - heads: [search]
    extras: [site, products]
  - heads: [settings, preferences, profile]
    extras: [account, user, general, app, site]
  - heads: [login, signin, log, sign]
    extras: [account]
  - heads: [password]
    extras: [current, new, account]
  - heads: [date]
    extras: [birth]
  - heads: [name]
    extras: [card]
  - heads: [credit, debit]
    extras: [card]
  - heads: [express, standard]
    extras: [delivery, shipping]
  - heads: [pay]
    extras: [card]
  - heads: [next, previous]
    extras: [question, slide, month]
  - heads: [terms]
    extras: [service, use]
  - heads: [privacy]
    extras: [policy]
  - heads: [help]
    extras: [center, centre]
  - heads: [orders]
    extras: [history]

# Verbs of controls, grouped by the action that they can paraphrase.
action_families:
  - [add, create, new, make, insert, compose, register]
  - [delete, remove, destroy, trash, erase, purge, wipe, discard, clear, empty, reset]
  - [edit, change, modify, update, rename]
  - [save, submit, apply, update, store, confirm, finish, send, post]
  - [cancel, close, dismiss, discard, leave, exit]
  - [approve, accept, confirm, allow, agree]
  - [reject, decline, deny, refuse]
  - [export, download]
  - [import, upload, attach]
  - [copy, duplicate, clone]
  - [block, suspend, ban, freeze, lock, disable, deactivate, pause, revoke]
  - [enable, activate, unlock, unblock, resume, restore]
  - [start, run, launch, begin, retry]
  - [stop, terminate, pause]
  - [pay, buy, purchase]
  - [share, invite, send, forward]
  - [request, apply]
  - [archive]
  - [publish]
  - [unpublish]
  - [move, transfer]
  - [print]
  - [refund, withdraw]
  - [merge]
  - [subscribe, follow]
  - [unsubscribe, unfollow]

# Sets of mutually exclusive words, which an embedding model scores like synonyms.
contrasts:
  - [next, previous]
  - [next, back]
  - [forward, back]
  - [enable, disable]
  - [open, close]
  - [show, hide]
  - ["yes", "no"]
  - [start, stop, end]
  - [first, last]
  - [arrival, departure]
  - [origin, destination]
  - [billing, shipping]
  - [min, max]
  - [minimum, maximum]
  - [public, private]
  - [ascending, descending]
  - [daily, weekly, monthly, quarterly, yearly]
  - [increase, decrease]
  - [email, phone, fax, password]
  - [city, country, postcode, street]

# Regular expressions, which generated specs also use: keep to the syntax that JavaScript shares.
# Lower-case sentences that report a failed operation.
failure_patterns:
  - '\b(could ?n[o'']t|unable to|not able to|failed to|went wrong|try again)\b'
  - '^(sorry, )?(we |you )?(can ?not|can''t)\b|\b(can ?not|can''t) be (\w+ed|sent|empty|blank)\b'
  - '^(error|failed|failure|oops)(\s*[:!.–—-]|$)|^([\p{L}'']+ ){1,4}(failed|timed out)(\s*[:!.,]|$)'
  - '\b(an?|unexpected|server|network|internal|connection) error\b'
  - '\berror (while|saving|loading|creating|updating|deleting|sending|fetching|uploading|processing)\b'
  - '\b(a|an) (problem|issue) (occurred|\w+ing)\b|\b(did ?n[o'']t|does ?n[o'']t) (work|go through|match)\b'
  - '\b(not|(was|were|has|have)n''t)( be| been)? (saved|sent|applied|updated|created|submitted|accepted)\b'
  - '\b(access|permission) denied\b|\bnot (allowed|permitted|authori[sz]ed)\b|n[o'']t have permission\b'
  - '\b(card|payment|transaction) (was |has been )?declined\b|\b(service|temporarily) unavailable\b'
  - '^(invalid|incorrect|wrong) \w+|\bis (invalid|incorrect|not valid|required)[.!]?$|\benter a valid\b'
  - '\balready (exists|taken|in use|registered)\b|\b(session|token|link|code) (has )?expired\b'
  - '\b(fehlgeschlagen|konnten? nicht|a échoué|impossible de|no se (pudo|ha podido))\b'

# The whole title of an error page. `access.load_failures` is broader: it matches part of any text,
# and only decides whether the app has loaded.
error_title_patterns:
  - '(?:page )?not found'
  - '(?:internal )?server error'
  - '(?:unexpected )?application error.*'
  - 'bad gateway'
  - 'service (?:temporarily )?unavailable'
  - 'gateway time-?out'
  - 'something went wrong'
  - 'an? (?:unexpected )?error (?:has )?occurred'
