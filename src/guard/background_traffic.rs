//! Recognises analytics and hot-reload traffic, which is unrelated to the app's functions.

use url::Url;

const TRACKERS: &str = "google-analytics.com googletagmanager.com googlesyndication.com \
    doubleclick.net hotjar.com clarity.ms segment.com segment.io mixpanel.com amplitude.com \
    fullstory.com heapanalytics.com plausible.io cloudflareinsights.com newrelic.com nr-data.net \
    sentry.io datadoghq.com";

const HOT_RELOAD_PATHS: [&str; 6] = [
    "/_next/webpack-hmr",
    "/_next/hmr",
    "/sockjs-node",
    "/ng-cli-ws",
    "/livereload",
    "/phoenix/live_reload",
];

/// Returns whether `url` belongs to an analytics or monitoring service. The fence still blocks it.
pub fn is_tracker(url: &Url) -> bool {
    let host = format!(".{}", url.host_str().unwrap_or_default());
    TRACKERS
        .split(' ')
        .any(|domain| host.strip_suffix(domain).is_some_and(|prefix| prefix.ends_with('.')))
}

/// Returns whether `url` is a development server's hot-reload socket.
pub fn is_hot_reload_url(url: &Url) -> bool {
    HOT_RELOAD_PATHS.iter().any(|path| url.path().starts_with(path))
}

pub fn is_hot_reload_protocol(protocol: &str) -> bool {
    matches!(protocol, "vite-hmr" | "vite-ping")
}

#[test]
fn matches_tracker_by_whole_domain() {
    let tracks = |host: &str| is_tracker(&format!("https://{host}/a.js").parse().unwrap());
    assert!(tracks("www.googletagmanager.com") && tracks("plausible.io"));
    assert!(!tracks("implausible.io") && !tracks("plausible.io.example.test"));
}
