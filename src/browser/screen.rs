//! Device emulation, configured as Playwright does it.

use chromiumoxide::cdp::browser_protocol::emulation::{
    ScreenOrientation, ScreenOrientationType, SetDeviceMetricsOverrideParams,
    SetUserAgentOverrideParams, UserAgentMetadata,
};

/// The user agent substring that precedes a platform's version, and that platform's name.
const PLATFORMS: [(&str, &str); 5] = [
    ("Android ", "Android"),
    ("iPhone OS ", "iOS"),
    ("CPU OS ", "iOS"),
    ("Mac OS X ", "macOS"),
    ("Windows NT ", "Windows"),
];

#[derive(Debug, Clone, PartialEq)]
pub struct ScreenMetrics {
    pub width: u32,
    pub height: u32,
    /// The display size, if it differs from the viewport size.
    pub display: Option<(u32, u32)>,
    pub scale: f64,
    pub mobile: bool,
    /// Empty for the browser's default user agent.
    pub user_agent: String,
}

/// Playwright's default.
impl Default for ScreenMetrics {
    fn default() -> Self {
        let user_agent = String::new();
        ScreenMetrics {
            width: 1280,
            height: 720,
            display: None,
            scale: 1.0,
            mobile: false,
            user_agent,
        }
    }
}

impl ScreenMetrics {
    pub(super) fn to_device_metrics(&self) -> SetDeviceMetricsOverrideParams {
        let (screen_width, screen_height) = self.display.unwrap_or((self.width, self.height));
        let (angle, orientation) = match (self.mobile, screen_width > screen_height) {
            (true, true) => (90, ScreenOrientationType::LandscapePrimary),
            (true, false) => (0, ScreenOrientationType::PortraitPrimary),
            (false, _) => (0, ScreenOrientationType::LandscapePrimary),
        };
        SetDeviceMetricsOverrideParams {
            screen_width: Some(screen_width.into()),
            screen_height: Some(screen_height.into()),
            screen_orientation: Some(ScreenOrientation { r#type: orientation, angle }),
            ..SetDeviceMetricsOverrideParams::new(self.width, self.height, self.scale, self.mobile)
        }
    }

    /// Returns the parameters of `Emulation.setUserAgentOverride`, including client hints.
    pub(super) fn to_user_agent_override(&self, locale: &str) -> SetUserAgentOverrideParams {
        let mut params = SetUserAgentOverrideParams::new(&self.user_agent);
        params.accept_language = Some(locale.into());
        let match_platform =
            |(prefix, name)| Some((name, self.user_agent.split_once::<&str>(prefix)?.1));
        if let Some((platform, rest)) = PLATFORMS.into_iter().find_map(match_platform) {
            params.user_agent_metadata = Some(UserAgentMetadata {
                platform: platform.into(),
                platform_version: rest.split([' ', ';', ')']).next().unwrap_or_default().into(),
                architecture: if self.mobile { "arm" } else { "x86" }.into(),
                model: String::new(),
                mobile: self.mobile,
                brands: None,
                full_version_list: None,
                bitness: None,
                wow64: None,
                form_factors: None,
            });
        }
        params
    }
}
