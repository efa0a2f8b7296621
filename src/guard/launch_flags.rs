//! The Chromium flags that enforce the fence for a whole browser process.

use super::{BlockingProxy, origin::Origin, origin_allowlist::OriginAllowlist};
use crate::scenario::Scenario;

/// For `--disable-features`, of which Chromium reads only the last.
pub const DISABLED_FEATURES: &[&str] = &[
    "AutofillServerCommunication",
    "DialMediaRouteProvider",
    "HttpsFirstBalancedModeAutoEnable",
    "HttpsUpgrades",
    // In a process of its own, a sandboxed `srcdoc` frame runs before its requests can be paused.
    "IsolateSandboxedIframes",
    "MediaRouter",
    "NetworkErrorLogging",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "Prerender2",
    "Prerender2FallbackPrefetchSpecRules",
    "Translate",
];

const NETWORK_ISOLATION_FLAGS: &[&str] = &[
    // Full Chromium reads the first, and the headless shell the second.
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    // Speculation-rule prefetches cannot be intercepted, so their concurrency limit is set to 0.
    "--enable-features=PrefetchSchedulerTesting:\
     kPrefetchSchedulerTestingActiveSetSizeLimitForBase/0/\
     kPrefetchSchedulerTestingActiveSetSizeLimitForBurst/0",
    "--disable-quic",
    "--no-pings",
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
];

/// Returns the flags of a browser that runs `scenarios`. `default_proxy` blocks its own traffic.
pub fn build_launch_flags(scenarios: &[Scenario], default_proxy: &BlockingProxy) -> Vec<String> {
    let mut flags = vec![
        format!("--proxy-server={}", default_proxy.get_server_url()),
        format!("--proxy-bypass-list={}", default_proxy.format_bypass_list()),
    ];
    let allowlists: Vec<_> = scenarios.iter().map(OriginAllowlist::from_scenario).collect();
    if !allowlists.iter().any(OriginAllowlist::allows_any_origin) {
        // The rules apply to IP literals too, so the proxies' IP address must be excluded.
        let hosts = allowlists
            .iter()
            .flat_map(OriginAllowlist::direct_origins)
            .map(Origin::get_unbracketed_host);
        let hosts: indexmap::IndexSet<_> = ["127.0.0.1"].into_iter().chain(hosts).collect();
        let excluded: String = hosts.iter().map(|host| format!(", EXCLUDE {host}")).collect();
        flags.push(format!("--host-resolver-rules=MAP * ~NOTFOUND{excluded}"));
    }
    flags.extend(NETWORK_ISOLATION_FLAGS.iter().map(|&flag| flag.to_owned()));
    flags
}
