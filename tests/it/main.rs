//! Tests that run the real binary, real Chromium and real Playwright.

mod access;
mod account_checks;
mod baseline;
mod console;
mod crawling;
mod depot;
mod devices;
mod embedder;
mod evidence;
mod goals;
mod guard;
mod lab;
mod list_checks;
mod main_job;
mod mcp;
mod models;
mod names;
mod own_browser;
mod pages;
mod record_checks;
mod roaming;
mod row_checks;
mod scenario_files;
mod shards;
mod specs;
mod support;
