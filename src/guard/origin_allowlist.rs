//! The origins that a browser may reach (the fence), and the settings that enforce them.
//!
//! There are three layers. Each context's proxy is a `BlockingProxy`, which only allowed origins
//! bypass. Resolver rules make every other host name and IP address fail without a DNS query, which
//! also stops DNS prefetch. Flags disable what would not use a proxy: WebRTC over UDP, and QUIC.
//!
//! Scheme, host and port must all match; `ws` and `wss` count as `http` and `https`. A `*` in a
//! host is a wildcard. Not covered: what an allowed name resolves to, and what an allowed server
//! forwards. Resolver rules and flags are per process, so a browser that qa did not launch has the
//! first layer only. The scenarios of a run share them, so one with `origins: any` enables name
//! resolution for all.

use super::origin::Origin;
use crate::scenario::{Origins, Scenario};

/// The rule text of a denial by the fence.
pub const FENCE_RULE: &str = "Stay on the origins that the scenario names";

/// Without this rule, Chromium bypasses the proxy for loopback and link-local addresses.
const NO_IMPLICIT_BYPASS: &str = "<-loopback>";

/// The allowed origins. The default allows none.
#[derive(Debug, Clone, Default)]
pub(super) struct OriginAllowlist {
    origins: Vec<Origin>,
    allows_any: bool,
    has_upstream_proxy: bool,
}

impl OriginAllowlist {
    pub fn from_scenario(scenario: &Scenario) -> OriginAllowlist {
        let listed = match &scenario.origins {
            Origins::Listed(listed) => listed.as_slice(),
            Origins::Any => &[],
        };
        let urls = [&scenario.url].into_iter().chain(&scenario.trusted_origins).chain(listed);
        // A URL's host may hold the separators of Chromium's lists, though no real host does.
        let origins =
            urls.filter_map(Origin::from_url).filter(|origin| !origin.host.contains([',', ';']));
        OriginAllowlist {
            origins: origins.collect(),
            allows_any: scenario.origins == Origins::Any,
            has_upstream_proxy: scenario.access.proxy.is_some(),
        }
    }

    pub fn allows_origin(&self, origin: &Origin) -> bool {
        self.allows_any || self.origins.iter().any(|allowed| allowed.matches_origin(origin))
    }

    pub fn allows_any_origin(&self) -> bool {
        self.allows_any
    }

    /// Returns the allowed origins, or `None` if any origin is allowed.
    pub fn list_origins(&self) -> Option<Vec<String>> {
        (!self.allows_any).then(|| self.origins.iter().map(Origin::to_string).collect())
    }

    /// Returns the origins that the browser connects to without a proxy.
    pub fn direct_origins(&self) -> impl Iterator<Item = &Origin> {
        self.origins.iter().filter(|origin| !self.has_upstream_proxy || origin.is_loopback())
    }

    pub fn format_bypass_list(&self) -> String {
        let mut rules = vec![NO_IMPLICIT_BYPASS.to_owned()];
        match (self.allows_any, self.has_upstream_proxy) {
            (true, false) => rules.push("*".into()),
            (true, true) => rules.push("localhost;*.localhost;127.0.0.0/8;[::1]".into()),
            (false, _) => {}
        }
        for Origin { secure, host, port } in self.direct_origins() {
            let schemes = if *secure { ["https", "wss"] } else { ["http", "ws"] };
            rules.extend(schemes.map(|scheme| format!("{scheme}://{host}:{port}")));
        }
        rules.join(";")
    }
}
