//! The words that classify an operation name in a URL, an RPC call or a WebSocket message.

/// Verbs that change state and that no ordinary page is named after.
pub const COMMAND_VERBS: &str = "approve unapprove reject deny decline disable enable toggle \
    activate deactivate reactivate suspend unsuspend unban unblock unlock revoke unpublish \
    unarchive duplicate flush purge restart reboot rerun resend upvote downvote unlike unfollow \
    unstar unpin unsubscribe demote reopen unassign acknowledge snooze unmute increment decrement \
    regenerate reindex rebuild rollback undelete markread markasread addtocart delete remove \
    destroy erase wipe";

/// Verbs that change state, but also name pages: `/archive`, `/orders/7/confirm`.
pub const AMBIGUOUS_VERBS: &str = "accept archive assign ban block bookmark cancel claim clear \
    clone close complete confirm copy deploy dismiss execute favorite favourite finish flag follow \
    fulfil fulfill hide join kill leave like lock merge move mute pause pin promote publish refund \
    release renew reset resolve restore resume retry revert run ship star start stop sync trigger \
    verify vote watch";

/// The words after `mark` that make it a verb and not a name.
pub const MARK_OBJECTS: &str =
    "as all read unread seen done complete completed paid shipped spam resolved viewed";

/// Words that make a POST or a message a write. With a GET they name a form: `/users/create`.
pub const WRITE_WORDS: &str = "add append autosave book buy change create draft drafts edit import \
    insert invite mark modify mutate patch pay persist purchase put register rename reorder \
    replace reserve save seen send set submit subscribe update upload upsert viewed write \
    accept assign cancel claim confirm dismiss publish reset vote";

/// After a record's id, these record that it was seen: `POST /messages/7/read`.
pub const VISIT_WORDS: &str = "read view views visit visits open opened hit hits likes ack touch";

/// Verbs that only read, at the start of a name.
pub const READ_VERBS: &str = "get list fetch find load retrieve select count describe show browse \
    filter paginate preview render validate calculate estimate translate by all";
/// Words that only read, wherever they are in a name.
pub const SEARCH_WORDS: &str =
    "search msearch query queries lookup autocomplete suggest suggestions typeahead aggregate";
/// Words that mark a search as a stored record: `saved-search`, `/search/history`.
pub const STORED_SEARCH_WORDS: &str =
    "saved recent history alert alerts subscription subscriptions index log preferences settings";

pub const TRACKING_WORDS: &str = "track tracking telemetry beacon collect pageview pageviews rum";
/// Names of endpoints that either receive usage data or serve a dashboard.
pub const METRICS_WORDS: &str = "analytics metrics event events log logs ping heartbeat";

pub const SIGN_IN_NAMES: &str = "login signin logon authenticate oauth sso";
pub const SESSION_WORDS: &str = "auth session sessions token jwt csrf";

/// Parameters whose value names the operation.
pub const OPERATION_KEYS: &str =
    "action act do op operation operationname cmd command task method procedure fn func intent";
/// Parameters that name the operation of a generic endpoint, and are filters elsewhere.
pub const SECONDARY_OPERATION_KEYS: &str = "type event kind mode";
/// Objects that only wrap the parameters.
pub const WRAPPER_KEYS: &str = "params variables input json data args kwargs options pagination";
/// First words of parameters that select what to read.
pub const QUERY_KEYS: &str = "page per size limit offset cursor after before first last skip take \
    start length draw from to sort sorting order orderby dir direction filter filters where q query \
    search term keyword keywords fields columns include expand locale lang id ids jsonrpc batch \
    csrf csrfmiddlewaretoken extensions meta";
/// Last words of parameters that carry authored content.
pub const CONTENT_KEYS: &str = "text body content note notes comment draft message html";
/// Last words of parameters that carry a record's state.
pub const STATE_KEYS: &str =
    "read seen viewed status state approved archived done completed enabled active";

/// Parameters that protect a link against request forgery, which only a write needs.
pub const NONCE_KEYS: &str = "nonce wpnonce csrf csrftoken xsrf xsrftoken csrfmiddlewaretoken \
    authenticitytoken sesskey sectok formkey requestverificationtoken";

/// Path segments under which a verb is the topic of an article.
pub const ARTICLE_SEGMENTS: &str =
    "docs doc documentation help faq blog wiki guide guides articles components examples tags tag";
pub const ASSET_EXTENSIONS: &str =
    "js mjs css map svg png jpg jpeg gif webp ico woff woff2 wasm vue ts tsx jsx";

/// WebSocket messages that maintain a connection or a subscription.
pub const SOCKET_PROTOCOL_WORDS: &str = "ping pong heartbeat keepalive ka init connect \
    connection auth authenticate subscribe unsubscribe sub unsub join ack rendercompleted \
    locationchanged livepatch";

pub const DELETE_VERBS: &str = "delete remove destroy erase wipe purge";
pub const PAY_VERBS: &str = "pay buy purchase charge transfer donate placeorder createorder \
    submitorder confirmorder createpayment confirmpayment makepayment";
pub const PAY_RESOURCES: &str = "payment payments order orders purchases charges transfers";
pub const SEND_VERBS: &str = "send resend sendmail invite notify reply forward publish";
pub const SEND_RESOURCES: &str = "message messages email emails mail invitations invites";

/// Checks whether the space-separated `list` contains `word`.
pub fn contains_word(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}
