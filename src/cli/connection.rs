use url::Url;

use crate::scenario::{Overrides, Scenario, from_url, parse_proxy, parse_url};

/// The URL, proxy and TLS flags for an app that has no scenario yet.
#[derive(clap::Args)]
pub struct ConnectionArgs {
    /// The app's URL.
    #[arg(value_parser = parse_url)]
    url: Url,
    /// The URL of an HTTP proxy.
    #[arg(long, value_name = "URL", env = "QA_PROXY", hide_env_values = true, value_parser = parse_proxy)]
    proxy: Option<Url>,
    /// Accept a self-signed certificate.
    #[arg(long)]
    ignore_https_errors: bool,
}

impl ConnectionArgs {
    pub fn into_scenario(self) -> Scenario {
        let mut scenario = from_url(self.url, &Overrides::default());
        scenario.access.proxy = self.proxy;
        scenario.access.ignore_https_errors = self.ignore_https_errors;
        scenario
    }
}
