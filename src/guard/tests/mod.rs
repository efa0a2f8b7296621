mod fence;
mod guardrails;
mod requests;

use proptest::test_runner::{Config, RngSeed};
use url::Url;

use crate::scenario::Scenario;

pub fn parse_url(text: &str) -> Url {
    Url::parse(text).unwrap()
}

pub fn create_scenario() -> Scenario {
    Scenario::new(parse_url("https://app.test"))
}

pub fn create_seeded_config() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
