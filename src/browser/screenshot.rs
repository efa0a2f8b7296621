//! Captures the viewport, the full page or one element of a tab.

use anyhow::{Result, anyhow, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use chromiumoxide::cdp::browser_protocol::{
    dom::GetBoxModelParams,
    page::{CaptureScreenshotFormat, CaptureScreenshotParams, GetLayoutMetricsParams, Viewport},
};
use serde_json::Value;

use super::tab::TabHandle;
use crate::page::ElementId;

/// Chromium cannot render a taller screenshot.
const MAX_SCREENSHOT_HEIGHT: f64 = 16_000.0;
/// The percentage for JPEG and WebP.
const SCREENSHOT_QUALITY: i64 = 70;

#[derive(Debug, Clone, Copy)]
pub enum ScreenshotArea {
    Viewport,
    FullPage,
    Element(ElementId),
}

/// `format` is `png`, `jpeg` or `webp`.
pub async fn capture_screenshot(
    tab: &TabHandle,
    format: &str,
    area: ScreenshotArea,
) -> Result<Vec<u8>> {
    let format: CaptureScreenshotFormat =
        format.parse().map_err(|_| anyhow!("invalid screenshot format `{format}`"))?;
    let mut options = CaptureScreenshotParams {
        quality: (format != CaptureScreenshotFormat::Png).then_some(SCREENSHOT_QUALITY),
        format: Some(format),
        optimize_for_speed: Some(true),
        ..Default::default()
    };
    if let Some([x, y, width, height]) = get_clip_rect(tab, area).await? {
        let height = height.min(MAX_SCREENSHOT_HEIGHT);
        options.clip = Some(Viewport { x, y, width, height, scale: 1.0 });
        options.capture_beyond_viewport = Some(true);
    }
    let response = tab.send(options).await?;
    Ok(BASE64_STANDARD.decode(response["data"].as_str().unwrap_or_default())?)
}

/// Returns the left, top, width and height of `area` on the page, or `None` for the viewport.
async fn get_clip_rect(tab: &TabHandle, area: ScreenshotArea) -> Result<Option<[f64; 4]>> {
    let number = |value: &Value| value.as_f64().unwrap_or_default();
    let metrics = || tab.send(GetLayoutMetricsParams {});
    Ok(Some(match area {
        ScreenshotArea::Viewport => return Ok(None),
        ScreenshotArea::FullPage => {
            let size = &metrics().await?["cssContentSize"];
            ["x", "y", "width", "height"].map(|key| number(&size[key]))
        }
        ScreenshotArea::Element(element) => {
            let (session, object) = tab.get_remote_object(element).await?;
            let is_in_tab = tab.shared.state.lock().tabs[tab.index].session == session;
            ensure!(is_in_tab, "an element in another site's frame cannot be captured alone");
            let params = GetBoxModelParams { object_id: Some(object), ..Default::default() };
            let model = &tab.send(params).await?["model"];
            let view = &metrics().await?["cssVisualViewport"];
            [
                number(&model["border"][0]) + number(&view["pageX"]),
                number(&model["border"][1]) + number(&view["pageY"]),
                number(&model["width"]).max(1.0),
                number(&model["height"]).max(1.0),
            ]
        }
    }))
}
