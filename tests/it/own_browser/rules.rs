//! The extension enforces its rules on every command of a paired qa, and does not affect the
//! user's tabs.

use std::time::Duration;

use qa::test_api::browser::extension::ExtensionChannel;
use tokio::runtime::Runtime;

use super::*;

/// A paired client with no guard, which sends arbitrary commands.
struct ExtensionClient {
    link: ExtensionChannel,
    runtime: Runtime,
    /// Every message that it has received.
    received: Vec<Value>,
    context: Value,
    session: String,
}

impl ExtensionClient {
    /// Creates a client with one tab, fenced to the origin of `app`.
    fn new(own: &OwnBrowser, app: &Server) -> Self {
        let runtime = Runtime::new().unwrap();
        let link = runtime.block_on(own.accept_channel());
        let mut client = ExtensionClient {
            link,
            runtime,
            received: Vec::new(),
            context: Value::Null,
            session: String::new(),
        };
        let fence = json!({ "origins": [app.url()] });
        let response = client.call_method("", "Target.createBrowserContext", fence);
        client.context = response["result"]["browserContextId"].clone();
        let blank = json!({ "url": "about:blank", "browserContextId": client.context });
        client.call_method("", "Target.createTarget", blank);
        let attached =
            client.wait_for_message(|event| event["method"] == "Target.attachedToTarget");
        client.session = attached["params"]["sessionId"].as_str().unwrap().into();
        client
    }

    fn send(&mut self, command: &Value) {
        self.runtime.block_on(self.link.send(&command.to_string())).unwrap();
    }

    /// Returns the first message that satisfies `predicate`. Continues paused requests meanwhile.
    fn wait_for_message(&mut self, predicate: impl Fn(&Value) -> bool) -> Value {
        while !self.received.iter().any(&predicate) {
            let next = async {
                tokio::time::timeout(Duration::from_secs(60), self.link.receive_json()).await
            };
            let message = self.runtime.block_on(next).unwrap().unwrap();
            if message["method"] == "Fetch.requestPaused" {
                self.send(&json!({
                    "sessionId": message["sessionId"], "method": "Fetch.continueRequest",
                    "params": { "requestId": message["params"]["requestId"] },
                }));
            }
            self.received.push(message);
        }
        self.received.iter().find(|message| predicate(message)).unwrap().clone()
    }

    fn call_method(&mut self, session: &str, method: &str, params: Value) -> Value {
        let id = self.received.len();
        self.send(&json!({ "id": id, "sessionId": session, "method": method, "params": params }));
        self.wait_for_message(|message| message["id"] == id)
    }

    fn call_tab_method(&mut self, method: &str, params: Value) -> Value {
        self.call_method(&self.session.clone(), method, params)
    }
}

#[track_caller]
fn assert_refused(reply: Value) {
    let message = reply["error"]["message"].as_str().unwrap_or_default();
    assert!(message.starts_with("the extension refuses"), "{reply}");
}

#[test]
fn denies_forbidden_pages_foreign_tabs_and_cookies() {
    let (own, other) = (OwnBrowser::paired(), start_staging_app());
    let away = axum::response::Redirect::temporary(&own.popup_url);
    let app = Server::start(build_fixture_router().route("/away", get(async move || away)));
    // Cookies are scoped by host, regardless of the port.
    let foreign_url = format!("http://localhost:{}", other.port());
    own.chrome.open_tab(&format!("{foreign_url}/enrol"));
    let (mut client, neighbour) =
        (ExtensionClient::new(&own, &app), ExtensionClient::new(&own, &app));
    let page = json!({ "url": format!("{}/guard/done.html", app.url()) });
    assert!(client.call_tab_method("Page.navigate", page.clone())["result"]["frameId"].is_string());

    let file = format!("file://{}", own.workspace.write("note.txt", "private").display());
    let source = format!("view-source:{}", app.url());
    for url in ["chrome://version", &own.popup_url, &file, &source, "javascript:1", &foreign_url] {
        assert_refused(client.call_tab_method("Page.navigate", json!({ "url": url })));
        let tab = json!({ "url": url, "browserContextId": client.context });
        assert_refused(client.call_method("", "Target.createTarget", tab));
    }
    let fence = json!({ "origins": ["chrome://version"] });
    assert_refused(client.call_method("", "Target.createBrowserContext", fence));

    let [user_tab_id, _] =
        own.chrome.list_tabs().into_iter().find(|[_, url]| url.ends_with("/enrol")).unwrap();
    for method in ["Target.attachToTarget", "Target.getTargetInfo", "Target.closeTarget"] {
        assert_refused(client.call_method("", method, json!({ "targetId": user_tab_id })));
        assert_refused(client.call_tab_method(method, json!({ "targetId": user_tab_id })));
    }
    let ids = own.evaluate_in_popup(
        "chrome.tabs.query({}).then((tabs) => tabs.map(({ id }) => `tab-${id}`))",
    );
    let mut sessions: Vec<String> = serde_json::from_value(ids).unwrap();
    assert!(sessions.contains(&neighbour.session));
    sessions.retain(|session| *session != client.session);
    for session in sessions {
        assert_refused(client.call_method(&session, "Page.navigate", page.clone()));
    }
    let context = json!({ "browserContextId": neighbour.context });
    assert_refused(client.call_method("", "Target.disposeBrowserContext", context));

    let methods = "Target.getTargets Storage.getCookies Network.getAllCookies Network.getCookies \
        Network.clearBrowserCookies Storage.clearDataForOrigin Network.loadNetworkResource Browser.close";
    for method in methods.split_whitespace() {
        assert_refused(client.call_method("", method, json!({})));
        assert_refused(client.call_tab_method(method, json!({})));
    }
    assert_refused(client.call_tab_method("Runtime.evaluate", json!({ "expression": "1" })));
    assert_refused(
        client.call_tab_method(
            "Fetch.continueRequest",
            json!({ "requestId": "1", "url": foreign_url }),
        ),
    );

    // A blank page could have the extension's origin, and an error page could be reloaded as its page.
    let mut watched = ExtensionClient::new(&own, &app);
    watched.call_tab_method("Page.enable", json!({}));
    let report = "chrome.debugger || origin.startsWith('chrome-') ? console.log('privileged') : console.log(location.href)";
    watched.call_tab_method("Runtime.enable", json!({}));
    watched.call_tab_method("Page.addScriptToEvaluateOnNewDocument", json!({ "source": report }));
    watched.call_tab_method("Page.navigate", page.clone());
    let led =
        watched.call_tab_method("Page.navigate", json!({ "url": format!("{}/away", app.url()) }));
    assert_eq!(led["result"]["errorText"], "net::ERR_ABORTED");
    watched.call_tab_method("Page.navigate", json!({ "url": "about:blank" }));
    watched.wait_for_message(|message| message["params"]["args"][0]["value"] == "about:blank");
    assert!(!json!(watched.received).to_string().contains("privileged"));

    // A page-initiated cross-site navigation exposes no cookie either, though this client would
    // allow the request.
    let source = format!("location = '{foreign_url}/?led'");
    client.call_tab_method("Page.enable", json!({}));
    client.call_tab_method("Page.addScriptToEvaluateOnNewDocument", json!({ "source": source }));
    client.call_tab_method("Page.reload", json!({}));
    client.wait_for_message(|message| {
        message["params"]["request"]["url"].to_string().contains("?led")
    });
    assert_refused(
        client.wait_for_message(|message| message["id"].is_null() && message["error"].is_object()),
    );
    assert!(!has_received_request(&other, "/?led"));
    assert!(!json!(client.received).to_string().contains(SESSION));

    // qa also loses control of a tab that another client navigates to a browser-internal page.
    let tab = watched.session.trim_start_matches("tab-");
    own.evaluate_in_popup(&format!("chrome.tabs.update({tab}, {{ url: 'chrome://version' }})"));
    watched.wait_for_message(|message| message["method"] == "Target.tabTaken");
    assert_refused(watched.call_tab_method("Page.captureScreenshot", json!({})));

    assert_eq!(own.evaluate_in_popup("chrome.runtime.getManifest().incognito"), "not_allowed");
}

#[test]
fn does_not_fence_user_tabs() {
    let (own, app, other) =
        (OwnBrowser::paired(), Server::with_fixtures(), Server::with_fixtures());
    let page = format!("{}/guard/done.html", app.url());
    let mut user_tab = own.chrome.open_tab(&page);
    let mut client = ExtensionClient::new(&own, &app);
    client.call_tab_method("Page.navigate", json!({ "url": page }));

    let foreign_url = other.url();
    user_tab
        .evaluate(&format!("fetch('{foreign_url}/write', {{ method: 'POST', mode: 'no-cors' }})"));
    user_tab.evaluate(&format!("void open('{foreign_url}/guard/done.html')"));
    wait_until("their new tab", || has_received_request(&other, "/guard/done.html"));
    assert!(has_received_request(&other, "/write"));
    own.wait_for_popup_text("in 1 tab");
}
