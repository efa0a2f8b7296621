//! The operations of a [`BrowserContext`] on its current tab. Each is documented where it is implemented.

use std::path::PathBuf;

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::BrowserContext;
use crate::{
    browser::{
        Actionability, ElementState, InputKind, PageActivity, Point, ScreenMetrics, ScreenshotArea,
        SettleMode, SettleResult, input, inspection, locators, navigation, screenshot, settle,
        snapshot, storage,
    },
    page::{ElementId, LocatorHints, Page},
    trace::{ClickKind, Locator},
};

impl BrowserContext {
    pub async fn get_top_document(&self) -> Result<usize> {
        self.tab.get_top_document().await
    }

    pub async fn get_activity(&self) -> Result<PageActivity> {
        self.tab.get_activity().await
    }

    pub async fn call_script<T: DeserializeOwned>(
        &self,
        document: usize,
        command: &str,
        arguments: Value,
    ) -> Result<T> {
        self.tab.call_script(document, command, arguments).await
    }

    pub async fn call_on_element<T: DeserializeOwned>(
        &self,
        element: ElementId,
        command: &str,
        argument: Value,
    ) -> Result<T> {
        self.tab.call_on_element(element, command, argument).await
    }

    pub async fn wait_until_settled(
        &self,
        acted_in: Option<usize>,
        mode: SettleMode,
    ) -> Result<SettleResult> {
        settle::wait_until_settled(&self.tab, acted_in, mode, self.skips_timers).await
    }

    pub async fn navigate_to_url(&self, url: &str) -> Result<Option<String>> {
        navigation::navigate_to_url(&self.tab, url).await
    }

    pub async fn reload_page(&self) -> Result<()> {
        navigation::reload_page(&self.tab).await
    }

    pub async fn navigate_history(&self, offset: i64) -> Result<bool> {
        navigation::navigate_history(&self.tab, offset).await
    }

    pub async fn move_mouse(&self, to: Point) -> Result<()> {
        input::move_mouse(&self.tab, to).await
    }

    pub async fn click(&self, point: Point, kind: ClickKind, keys: &[String]) -> Result<()> {
        input::click(&self.tab, point, kind, keys).await
    }

    pub async fn start_drag(&self, point: Point) -> Result<()> {
        input::start_drag(&self.tab, point).await
    }

    pub async fn drop_at(&self, from: Point, to: Point) -> Result<()> {
        input::drop_at(&self.tab, from, to).await
    }

    pub async fn insert_text(&self, text: &str) -> Result<()> {
        input::insert_text(&self.tab, text).await
    }

    pub async fn type_keys(&self, text: &str) -> Result<()> {
        input::type_keys(&self.tab, text).await
    }

    pub async fn press_key(&self, chord: &str) -> Result<bool> {
        input::press_key(&self.tab, chord).await
    }

    pub async fn set_files(&self, input: ElementId, files: &[PathBuf]) -> Result<()> {
        input::set_files(&self.tab, input, files).await
    }

    pub async fn choose_files(&self, files: &[PathBuf]) -> Result<bool> {
        input::choose_files(&self.tab, files).await
    }

    pub async fn take_snapshot(&self) -> Result<Page> {
        snapshot::take_snapshot(&self.tab).await
    }

    pub async fn inspect_locator(&self, locator: &Locator) -> Result<ElementState> {
        inspection::inspect_locator(&self.tab, locator).await
    }

    pub async fn inspect_and_check_actionability(
        &self,
        locator: &Locator,
        input_kind: InputKind,
    ) -> Result<(ElementState, (Actionability, usize))> {
        inspection::inspect_and_check_actionability(&self.tab, locator, input_kind).await
    }

    pub async fn check_actionability(
        &self,
        element: ElementId,
        input_kind: InputKind,
    ) -> Result<(Actionability, usize)> {
        inspection::check_actionability(&self.tab, element, input_kind).await
    }

    pub async fn generate_locator(
        &self,
        element: ElementId,
        hints: &LocatorHints,
    ) -> Result<Locator> {
        locators::generate_locator(&self.tab, element, hints).await
    }

    pub async fn generate_group_locator(&self, elements: &[ElementId]) -> Result<Option<Locator>> {
        locators::generate_group_locator(&self.tab, elements).await
    }

    pub async fn capture_screenshot(&self, format: &str, area: ScreenshotArea) -> Result<Vec<u8>> {
        screenshot::capture_screenshot(&self.tab, format, area).await
    }

    pub async fn get_local_storage(&self) -> Option<Value> {
        storage::get_local_storage(&self.tab).await
    }

    /// Narrows the current tab's viewport to `width`. `None` restores the configured width.
    pub async fn set_width(&self, width: Option<u32>) -> Result<()> {
        let configured = &self.shared.options.screen;
        let screen = ScreenMetrics {
            width: width.map_or(configured.width, |requested| requested.min(configured.width)),
            ..configured.clone()
        };
        self.tab.send(screen.to_device_metrics()).await.map(drop)
    }

    pub async fn resize_viewport(&self, width: u32, height: u32) -> Result<()> {
        let screen =
            ScreenMetrics { width, height, display: None, ..self.shared.options.screen.clone() };
        self.tab.send(screen.to_device_metrics()).await.map(drop)
    }

    /// Captures the viewport as a JPEG.
    pub async fn take_screenshot(&self) -> Result<Vec<u8>> {
        self.capture_screenshot("jpeg", ScreenshotArea::Viewport).await
    }
}
