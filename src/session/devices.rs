//! Playwright's common device names, and time zones.

use anyhow::{Result, bail};

use crate::{
    browser::ScreenMetrics,
    scenario::{Emulation, parse_viewport},
};

/// As in the release of Playwright that specs are written for.
const DEVICES: &str = include_str!("devices.txt");
const CHROME: &str = "AppleWebKit/537.36 (KHTML, like Gecko) Chrome/161.0.8219.4";
const SAFARI: &str = "(KHTML, like Gecko) Version/27.2";

/// Returns the name and screen of every supported device.
pub fn list_devices() -> Vec<(String, ScreenMetrics)> {
    let (mut all, mut agent) = (Vec::new(), "");
    for line in DEVICES.lines() {
        let Some(device) = line.strip_prefix("  ") else {
            agent = line;
            continue;
        };
        let [portrait, landscape, scale, name] = device.splitn(4, ' ').collect::<Vec<_>>()[..]
        else {
            unreachable!("a device has four columns")
        };
        let agent =
            agent.replace("{chrome}", CHROME).replace("{safari}", SAFARI).replace("{name}", name);
        for (sizes, suffix) in [(portrait, ""), (landscape, " landscape")] {
            let (size, display) = sizes.split_once('/').unwrap_or((sizes, ""));
            let Ok((width, height)) = parse_viewport(size) else { continue };
            let screen = ScreenMetrics {
                width,
                height,
                display: parse_viewport(display).ok(),
                scale: scale.parse().expect("the ratio is a number"),
                mobile: !name.starts_with("Desktop"),
                user_agent: format!("Mozilla/5.0 {agent}"),
            };
            all.push((format!("{name}{suffix}"), screen));
        }
    }
    all
}

/// Returns the screen for `emulation`. Names must be exact, since Playwright's config uses them.
pub fn resolve_screen(emulation: &Emulation) -> Result<ScreenMetrics> {
    emulation.timezone.as_deref().map(check_time_zone).transpose()?;
    let mut screen = emulation.device.as_deref().map(find_device).transpose()?.unwrap_or_default();
    if let Some(size) = emulation.viewport {
        (screen.width, screen.height) = size;
    }
    Ok(screen)
}

fn find_device(name: &str) -> Result<ScreenMetrics> {
    let (names, mut screens): (Vec<_>, Vec<_>) = list_devices().into_iter().unzip();
    match names.iter().position(|known| known == name) {
        Some(index) => Ok(screens.swap_remove(index)),
        None => bail!(
            "unknown device {name:?}. Did you mean {:?}? For any other size, set the viewport",
            find_closest_name(name, &names)
        ),
    }
}

/// Validates `name`. Without a time zone database, validation is left to the browser.
fn check_time_zone(name: &str) -> Result<()> {
    let zones: Vec<_> = jiff::tz::db().available().map(|zone| zone.to_string()).collect();
    if zones.is_empty() || zones.iter().any(|zone| zone == name) {
        return Ok(());
    }
    bail!("there is no time zone {name:?}. Did you mean {:?}?", find_closest_name(name, &zones))
}

/// Returns the entry of `names` most similar to `query`, by full name or by a time zone's city.
fn find_closest_name<'a>(query: &str, names: &'a [String]) -> &'a str {
    let get_similarity = |name: &str| {
        let score = |text: &str| strsim::sorensen_dice(&text.to_lowercase(), &query.to_lowercase());
        score(name).max(name.rsplit('/').next().map_or(0.0, score))
    };
    names
        .iter()
        .rev()
        .max_by(|a, b| get_similarity(a).total_cmp(&get_similarity(b)))
        .map_or("", |name| name)
}
