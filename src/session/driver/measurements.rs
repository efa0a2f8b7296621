//! The results of the page script's read-only measurements.

use serde::Deserialize;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct LayoutMeasurements {
    /// By how many pixels the page is wider than its window.
    pub overflow: u32,
    /// Two texts that overlap when rendered.
    pub overlap: Option<[String; 2]>,
    /// The names of controls that are too small and too close to others to tap.
    pub small_tap_targets: Vec<String>,
}

/// A page that was fetched without being rendered.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct FetchedPage {
    /// The HTTP status, or 0 for a redirect or no response.
    pub status: u16,
    /// The URL and text of each link.
    pub links: Vec<(String, String)>,
    pub image_urls: Vec<String>,
    /// The page's short texts, visible or not.
    pub labels: Vec<String>,
}
